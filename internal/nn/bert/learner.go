package bert

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// A Learner trains the network over vector kernels, with no graph and no dropout. It works on one batch at a time, on
// every core, and its results do not depend on their number.
type Learner struct {
	// Arrays are as Config.Shapes has them. They start at zero.
	Arrays [][]kernels.Learned

	config               Config
	positions, tokenType *kernels.Vector
	firstNorm            learnedNorm
	layers               []*learnedLayer

	tokens          int
	lengths, wanted []int
	embedded, dx    *kernels.Tokens
	// The gradients of a layer's values. The last layer has its own, since it has fewer tokens.
	slopes, lastSlopes *layerValues
}

// layerValues are what a layer computes, in order. Those from mixed on are only for the tokens that are wanted.
type layerValues struct {
	queryKeyValue, attended                   *kernels.Tokens
	mixed, firstSum, middle, up, wide, sum, y *kernels.Tokens
}

type learnedLayer struct {
	queryKeyValue, attentionOut, up, down *kernels.Dense
	attentionNorm, outputNorm             learnedNorm
	distances                             *kernels.Vector // nil but for MPNet

	x         *kernels.Tokens
	attention *kernels.Attention
	values    *layerValues
}

type learnedNorm struct {
	gain, shift *kernels.Vector
	epsilon     float32
}

func (n learnedNorm) apply(y, x *kernels.Tokens) {
	y.Copy(x)
	y.Norm(n.gain.Values(kernels.Weights), n.shift.Values(kernels.Weights), n.epsilon)
}

// back leaves in x what learn needs.
func (n learnedNorm) back(dx, dy, x *kernels.Tokens) {
	dx.NormBack(dy, x, n.gain.Values(kernels.Weights), n.epsilon)
}

func (n learnedNorm) learn(x, dy *kernels.Tokens, u *kernels.Update) []func() {
	return []func(){func() { n.gain.Learn(x, u) }, func() { n.shift.Learn(dy, u) }}
}

// NewLearner returns a network whose Arrays are yet to be written. It has room for batches of so many tokens.
// short is that of [kernels.Set.NewDense].
func NewLearner(c Config, set *kernels.Set, tokens int, short bool) *Learner {
	h, shapes := c.Hidden, c.Shapes()
	newNorm := func() learnedNorm { return learnedNorm{set.NewVector(h), set.NewVector(h), float32(c.Epsilon)} }
	newValues := func(last bool) *layerValues {
		v := &layerValues{queryKeyValue: set.NewTokens(3 * h), up: set.NewTokens(c.Intermediate), wide: set.NewTokens(c.Intermediate)}
		for _, t := range []**kernels.Tokens{&v.attended, &v.mixed, &v.firstSum, &v.middle, &v.sum, &v.y} {
			*t = set.NewTokens(h)
		}
		if !last {
			v.mixed = v.attended
		}
		return v
	}
	l := &Learner{
		config: c, positions: set.NewVector(c.Positions * h), tokenType: set.NewVector(h), firstNorm: newNorm(),
		embedded: set.NewTokens(h), dx: set.NewTokens(h), slopes: newValues(false), lastSlopes: newValues(true),
	}
	l.Arrays = [][]kernels.Learned{{Positions: l.positions, TokenType: l.tokenType, EmbeddingGain: l.firstNorm.gain, EmbeddingShift: l.firstNorm.shift}}
	x := set.NewTokens(h)
	for i := range c.Layers {
		layer := &learnedLayer{
			queryKeyValue: set.NewDense(h, 3*h, short), attentionOut: set.NewDense(h, h, short),
			up: set.NewDense(h, c.Intermediate, short), down: set.NewDense(c.Intermediate, h, short),
			attentionNorm: newNorm(), outputNorm: newNorm(), x: x, values: newValues(i == c.Layers-1),
		}
		a := make([]kernels.Learned, len(shapes[1+i]))
		a[Query], a[QueryBias] = layer.queryKeyValue.Arrays(0, h)
		a[Key], a[KeyBias] = layer.queryKeyValue.Arrays(h, h)
		a[Value], a[ValueBias] = layer.queryKeyValue.Arrays(2*h, h)
		a[AttentionOut], a[AttentionOutBias] = layer.attentionOut.Arrays(0, h)
		a[Up], a[UpBias] = layer.up.Arrays(0, c.Intermediate)
		a[Down], a[DownBias] = layer.down.Arrays(0, h)
		a[AttentionGain], a[AttentionShift] = layer.attentionNorm.gain, layer.attentionNorm.shift
		a[OutputGain], a[OutputShift] = layer.outputNorm.gain, layer.outputNorm.shift
		if len(a) > Distances {
			layer.distances = set.NewVector(c.Heads * buckets)
			a[Distances] = layer.distances
		}
		l.Arrays, l.layers, x = append(l.Arrays, a), append(l.layers, layer), layer.values.y
	}
	l.reset(tokens, tokens)
	return l
}

func (l *Learner) reset(tokens, wanted int) {
	for _, t := range []*kernels.Tokens{l.embedded, l.dx, l.layers[0].x} {
		t.Reset(tokens)
	}
	l.slopes.reset(tokens, tokens)
	l.lastSlopes.reset(tokens, wanted)
	for _, layer := range l.layers[:len(l.layers)-1] {
		layer.values.reset(tokens, tokens)
	}
	l.layers[len(l.layers)-1].values.reset(tokens, wanted)
}

func (v *layerValues) reset(tokens, wanted int) {
	v.queryKeyValue.Reset(tokens)
	v.attended.Reset(tokens)
	for _, t := range []*kernels.Tokens{v.mixed, v.firstSum, v.middle, v.up, v.wide, v.sum, v.y} {
		t.Reset(wanted)
	}
}

func (v *layerValues) of(p kernels.Part) layerValues {
	return layerValues{nil, nil, v.mixed.Of(p), v.firstSum.Of(p), v.middle.Of(p), v.up.Of(p), v.wide.Of(p), v.sum.Of(p), v.y.Of(p)}
}

// Forward takes texts of the given lengths through the network. words has a row for each of their tokens, end to end.
// It returns the last layer's rows for the wanted tokens, and spares the others most of that layer's work.
func (l *Learner) Forward(words []float32, lengths, wanted []int) []float32 {
	h, last := l.config.Hidden, l.layers[len(l.layers)-1]
	tokens, sum := len(words)/h, make([]float32, h)
	l.tokens, l.lengths, l.wanted = tokens, lengths, wanted
	l.reset(tokens, len(wanted))
	tokenType := l.tokenType.Values(kernels.Weights)
	l.eachToken(func(token, position int) {
		word, place := words[token*h:][:h], l.positions.Values(kernels.Weights)[position*h:][:h]
		for i := range sum {
			sum[i] = word[i] + tokenType[i] + place[i]
		}
		l.embedded.Put(token, sum)
	})
	l.firstNorm.apply(l.layers[0].x, l.embedded)
	for _, layer := range l.layers {
		l.forward(layer, layer == last)
	}
	vectors := make([]float32, len(wanted)*h)
	for i := range wanted {
		last.values.y.Get(i, vectors[i*h:][:h])
	}
	return vectors
}

func (l *Learner) eachToken(do func(token, position int)) {
	token := 0
	for _, n := range l.lengths {
		for position := range n {
			do(token, position)
			token++
		}
	}
}

func (l *Learner) forward(layer *learnedLayer, last bool) {
	v, x := layer.values, layer.x
	var bias [][]float32
	for head := 0; layer.distances != nil && head < l.config.Heads; head++ {
		bias = append(bias, nil)
		for _, bucket := range bucketsByDistance() {
			bias[head] = append(bias[head], layer.distances.Values(kernels.Weights)[head*buckets+int(bucket)])
		}
	}
	layer.attention = kernels.NewAttention(v.queryKeyValue, l.config.Heads, l.lengths, bias)
	each(x.Parts(), func(p kernels.Part) { layer.queryKeyValue.Apply(v.queryKeyValue.Of(p), x.Of(p)) })
	each(x.Parts(), func(p kernels.Part) { layer.attention.Apply(v.attended, p) })
	if last { // y is free until the part's last step
		each([][2]*kernels.Tokens{{v.mixed, v.attended}, {v.y, x}}, func(pair [2]*kernels.Tokens) { l.pick(pair[0], pair[1]) })
		x = v.y
	}
	each(v.y.Parts(), func(p kernels.Part) {
		v := v.of(p)
		layer.attentionOut.Apply(v.firstSum, v.mixed)
		v.firstSum.Add(x.Of(p))
		layer.attentionNorm.apply(v.middle, v.firstSum)
		layer.up.Apply(v.up, v.middle)
		v.wide.GELU(v.up)
		layer.down.Apply(v.sum, v.wide)
		v.sum.Add(v.middle)
		layer.outputNorm.apply(v.y, v.sum)
	})
}

func (l *Learner) pick(wanted, all *kernels.Tokens) {
	vector := make([]float32, l.config.Hidden)
	for i, token := range l.wanted {
		all.Get(token, vector)
		wanted.Put(i, vector)
	}
}

// spread is the way back from pick.
func (l *Learner) spread(all, wanted *kernels.Tokens) {
	vector := make([]float32, l.config.Hidden)
	all.Clear()
	for i, token := range l.wanted {
		wanted.Get(i, vector)
		all.Put(token, vector)
	}
}

// Back takes the gradient of what Forward last returned, and returns that of its words. It adds to the weights' gradients
// and then, unless u is nil, uses them up.
func (l *Learner) Back(slopes []float32, u *kernels.Update) []float32 {
	h := l.config.Hidden
	for i := range l.wanted {
		l.lastSlopes.y.Put(i, slopes[i*h:][:h])
	}
	for i, layer := range slices.Backward(l.layers) {
		l.back(layer, i == len(l.layers)-1, u)
		l.slopes.y, l.dx = l.dx, l.slopes.y
	}
	l.firstNorm.back(l.dx, l.slopes.y, l.embedded)
	words := make([]float32, l.tokens*h)
	each(append(l.firstNorm.learn(l.embedded, l.slopes.y, u), func() { l.tokenType.Learn(l.dx, u) }, func() {
		l.eachToken(func(token, position int) {
			word, place := words[token*h:][:h], l.positions.Values(kernels.Gradient)[position*h:][:h]
			l.dx.Get(token, word)
			for i, slope := range word {
				place[i] += slope
			}
		})
		l.positions.Learn(nil, u)
	}), call)
	return words
}

// back leaves the gradient of the layer's input in dx.
func (l *Learner) back(layer *learnedLayer, last bool, u *kernels.Update) {
	v, d := layer.values, l.slopes
	if last {
		d = l.lastSlopes
	}
	each(v.y.Parts(), func(p kernels.Part) {
		v, d := v.of(p), d.of(p)
		layer.outputNorm.back(d.sum, d.y, v.sum)
		layer.down.Back(d.up, d.sum, nil)
		d.up.GELUBack(v.up)
		layer.up.Back(d.middle, d.up, d.sum)
		layer.attentionNorm.back(d.firstSum, d.middle, v.firstSum)
		layer.attentionOut.Back(d.mixed, d.firstSum, nil)
	})
	around := d.firstSum // the gradient that passes attention by
	if last {
		around = l.dx
		each([][2]*kernels.Tokens{{d.attended, d.mixed}, {l.dx, d.firstSum}}, func(pair [2]*kernels.Tokens) { l.spread(pair[0], pair[1]) })
	}
	tasks := slices.Concat(layer.down.Learn(v.wide, d.sum, u), layer.up.Learn(v.middle, d.up, u)) // the longest first
	for head := range l.config.Heads {
		tasks = append(tasks, func() { layer.attendBack(d, head) })
	}
	each(tasks, call)
	each(l.dx.Parts(), func(p kernels.Part) { layer.queryKeyValue.Back(l.dx.Of(p), d.queryKeyValue.Of(p), around.Of(p)) })
	each(slices.Concat(
		layer.queryKeyValue.Learn(layer.x, d.queryKeyValue, u), layer.attentionOut.Learn(v.mixed, d.firstSum, u),
		layer.outputNorm.learn(v.sum, d.y, u), layer.attentionNorm.learn(v.firstSum, d.middle, u),
	), call)
	if layer.distances != nil {
		layer.distances.Learn(nil, u)
	}
}

func (layer *learnedLayer) attendBack(d *layerValues, head int) {
	dBias := make([]float32, 2*farthest+1)
	if layer.attention.Back(d.queryKeyValue, d.attended, head, dBias); layer.distances != nil {
		for distance, bucket := range bucketsByDistance() {
			layer.distances.Values(kernels.Gradient)[head*buckets+int(bucket)] += dBias[distance]
		}
	}
}

// each shares jobs among the cores. They start in order.
func each[T any](jobs []T, do func(T)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
			do(jobs[i])
		}
	}
	for range min(len(jobs), runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
}

func call(job func()) { job() }
