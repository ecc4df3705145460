package kernels

import "sync"

// An Update is one step of Adam, and of a moving average of the weights.
type Update struct {
	Rate       float32
	Correction float32 // multiplies the second moment's root
	// The shares that the newest value has in the average and in the moments.
	Share, FirstShare, SecondShare float32
	Epsilon                        float32
}

// What is kept of an array that is learned.
const (
	Weights = iota
	Average
	SecondMoment
	FirstMoment
	Gradient // summed since the last update
	kinds
)

// A Learned array is read and written in row-major order, by the kind of its values.
type Learned interface {
	Read(kind int, to []float32)
	Write(kind int, from []float32)
}

func (s *Set) update(u *Update, values [kinds][]float32) {
	rule := [...]float32{u.Rate, u.Correction, u.Share, u.FirstShare, u.SecondShare, u.Epsilon}
	s.adam(values[Weights], values[Average], values[SecondMoment], values[FirstMoment], values[Gradient], rule[:], len(values[Weights])/s.width)
}

// A Vector is a learned array whose values lie in order.
type Vector struct {
	set    *Set
	n      int
	values [kinds][]float32
}

// NewVector returns n zeros.
func (s *Set) NewVector(n int) *Vector {
	v := &Vector{set: s, n: n}
	for kind := range v.values {
		v.values[kind] = make([]float32, pieces(n, s.width)*s.width)
	}
	return v
}

// Values returns one kind of values, without copying them.
func (v *Vector) Values(kind int) []float32 { return v.values[kind][:v.n] }

func (v *Vector) Read(kind int, to []float32)    { copy(to, v.Values(kind)) }
func (v *Vector) Write(kind int, from []float32) { copy(v.Values(kind), from) }

// Learn adds the sum of d's tokens to the gradient. Then, unless u is nil, it uses the gradient up. d may be nil too.
func (v *Vector) Learn(d *Tokens, u *Update) {
	if d != nil {
		d.sumInto(v.Values(Gradient), 0, v.set.accumulate)
	}
	if u != nil {
		v.set.update(u, v.values)
		clear(v.values[Gradient])
	}
}

// A Dense is a [Linear] that learns.
type Dense struct {
	set     *Set
	in, out int
	// values are [in, out]. The gradient is nil until a step comes in several batches.
	values  [kinds]*Tokens
	forward *Tokens // the weights as [out, in]
	bias    *Vector
	biases  *Tokens // a panel with the bias in every lane
	rounded *shorts // the inputs; nil if they are not rounded
}

// NewDense returns a layer of zeros. With short, which needs [Set.HasShorts], the product that gives the matrix's gradient
// rounds its operands to 16 bits. Nothing else is computed from that gradient but the update.
func (s *Set) NewDense(in, out int, short bool) *Dense {
	l := &Dense{set: s, in: in, out: out, forward: s.zeros(out, in), bias: s.NewVector(out), biases: s.zeros(out, 1)}
	for kind := range Gradient {
		l.values[kind] = s.zeros(in, out)
	}
	if short {
		l.rounded = new(s.newShorts(in))
	}
	return l
}

func (s *Set) zeros(rows, columns int) *Tokens {
	t := s.NewTokens(rows)
	t.resize(pieces(columns, s.width))
	return t
}

// Apply sets y to the layer's result.
func (l *Dense) Apply(y, x *Tokens) { y.multiply(l.set.general, l.biases, l.forward, x) }

// Back sets dx to the gradient of the input, given that of the result, plus another unless that is nil.
func (l *Dense) Back(dx, dy, plus *Tokens) { dx.multiply(l.set.general, plus, l.values[Weights], dy) }

// taskOutputs is few enough that a task's gradients stay in the cache until the update has used them.
const taskOutputs = 64

// Learn returns tasks, which may run side by side, that do what [Vector.Learn] does for the matrix and the bias.
func (l *Dense) Learn(x, dy *Tokens, u *Update) (tasks []func()) {
	if u == nil {
		l.keepGradient()
	}
	if l.rounded != nil {
		l.rounded.resize(pieces(x.panels, 2))
		for first := 0; first < l.in; first += taskOutputs {
			tasks = append(tasks, sync.OnceFunc(func() { l.rounded.round(first, x, first, min(taskOutputs, l.in-first)) }))
		}
	}
	earlier := tasks
	together, all := taskOutputs/l.set.width, l.values[Weights].panels
	for from := 0; from < all; from += together {
		tasks = append(tasks, func() {
			for _, finish := range earlier {
				finish()
			}
			l.learn(Part{from, min(from+together, all)}, x, dy, u)
		})
	}
	return tasks
}

func (l *Dense) keepGradient() {
	if l.values[Gradient] == nil {
		l.values[Gradient] = l.set.zeros(l.in, l.out)
	}
}

func (l *Dense) learn(part Part, x, dy *Tokens, u *Update) {
	s, width := l.set, l.set.width
	first, end := part.from*width, part.to*width
	bias := Vector{set: s, n: min(end, l.out) - first}
	for kind, values := range l.bias.values {
		bias.values[kind] = values[first:end]
	}
	dy.sumInto(bias.Values(Gradient), first, s.accumulate)
	gradient := s.borrow(l.in, end-first)
	defer gradient.giveBack()
	l.findGradient(gradient, x, dy, first)
	if l.values[Gradient] != nil {
		kept := l.values[Gradient].Of(part)
		kept.Add(gradient)
		gradient = kept
	}
	if bias.Learn(nil, u); u == nil {
		return
	}
	for p := part.from; p < part.to; p++ {
		values := [kinds][]float32{Gradient: gradient.panel(p-part.from, 0, l.in)}
		for kind := range Gradient {
			values[kind] = l.values[kind].panel(p, 0, l.in)
		}
		s.update(u, values)
		l.refresh(p)
	}
	if l.values[Gradient] != nil {
		gradient.Clear()
	}
}

// findGradient sets that of some panels of outputs, from the given output on.
func (l *Dense) findGradient(gradient, x, dy *Tokens, first int) {
	s, width, product := l.set, l.set.width, l.set.general
	var steps []float32
	if n := gradient.panels * width; l.rounded != nil {
		rounded := shorts{s.borrow(n, l.rounded.panels*width), make([]float32, n)}
		defer rounded.giveBack()
		rounded.round(0, dy, first, n)
		x, dy, first, steps, product = l.rounded.Tokens, rounded.Tokens, 0, rounded.steps, s.generalShorts
	}
	turned := s.borrow(dy.panels*width, gradient.panels*width)
	defer turned.giveBack()
	for tokens := range dy.panels {
		for p := range turned.panels {
			s.transpose(turned.panel(p, tokens*width, width), dy.panel(tokens, first+p*width, width))
		}
	}
	gradient.multiply(product, nil, x, turned)
	for p := 0; steps != nil && p < gradient.panels; p++ {
		s.fromShorts(gradient.panel(p, 0, l.in), l.rounded.steps, steps[p*width:], l.in)
	}
}

// refresh copies a panel of outputs to where Apply reads them.
func (l *Dense) refresh(p int) {
	width := l.set.width
	for inputs := range l.forward.panels {
		l.set.transpose(l.forward.panel(inputs, p*width, width), l.values[Weights].panel(p, inputs*width, width))
	}
	for output := p * width; output < (p+1)*width; output++ {
		row := l.biases.panel(0, output, 1)
		for lane := range row {
			row[lane] = l.bias.values[Weights][output]
		}
	}
}

// Arrays returns the matrix, as [in, n], and the bias of the n outputs from first on.
func (l *Dense) Arrays(first, n int) (matrix, bias Learned) {
	return outputs{l, first, n, false}, outputs{l, first, n, true}
}

type outputs struct {
	*Dense
	first, n int
	ofBias   bool
}

func (o outputs) Read(kind int, to []float32) {
	o.pair(kind, to, func(own, other []float32) { copy(other, own) })
}

func (o outputs) Write(kind int, from []float32) {
	o.pair(kind, from, func(own, other []float32) { copy(own, other) })
	for p := o.first / o.set.width; kind == Weights && p < pieces(o.first+o.n, o.set.width); p++ {
		o.refresh(p)
	}
}

// pair calls do with each run of values that are neighbours both here and in row-major order.
func (o outputs) pair(kind int, rowMajor []float32, do func(own, other []float32)) {
	if o.ofBias {
		do(o.bias.values[kind][o.first:][:o.n], rowMajor)
		return
	}
	if kind == Gradient {
		o.keepGradient()
	}
	width := o.set.width
	for column, n := 0, 0; column < o.n; column += n {
		p, lane := (o.first+column)/width, (o.first+column)%width
		n = min(o.n-column, width-lane)
		for row := range o.in {
			do(o.values[kind].panel(p, row, 1)[lane:][:n], rowMajor[row*o.n+column:][:n])
		}
	}
}
