package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"
)

type (
	vector   int // a vector register
	register int // a general one
)

// An address is so many 32-bit words past a pointer.
type address struct {
	base  register
	words int
}

// An operation works on two vectors, lane by lane or, if it zips, in groups of four lanes.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	larger
	smaller
	and
	xor
	zipLow  // a0 b0 a1 b1
	zipHigh // a2 b2 a3 b3
)

// A machine spells instructions. Destinations come first.
type machine interface {
	load(v vector, from address)
	// loadFours fills each group of four lanes from its own place, so many words after the last.
	loadFours(v vector, from address, step int)
	store(to address, v vector)
	broadcast(v vector, from address)
	splat(v vector, bits register)
	copy(to, from vector)
	apply(op operation, to, a, b vector)
	mulAdd(sum, a, b vector) // sum += a*b
	horner(p, x, c vector)   // p = p*x + c
	sqrt(v vector)
	toFloat(v vector)
	shiftLeft(v vector, bits int)

	// loadFactor loads one word for mulAddFactor and dotFactor, which use it in every lane.
	loadFactor(v vector, from address)
	mulAddFactor(sum, a, factor vector)
	// dotFactor adds the four products of a lane's bytes and the factor's, which are signed.
	dotFactor(sum, a, factor vector)
	// signedBytes says how dotFactor reads the bytes of a.
	signedBytes() bool
	// loadDouble and mulAddDouble are loadFactor and mulAddFactor in float64.
	loadDouble(v vector, from address)
	mulAddDouble(sum, a, factor vector)

	argument(r register, size int, place string)
	set(r register, bits uint32)
	move(to, from register)
	// index sets r to base plus a 32-bit number of bytes.
	index(r, base register, bytes address)
	increase(r register, by int)
	increaseBy(r, by register)
	prefetch(from address)
	jumpIfBelow(r register, limit int, label string)
	jumpIfAtLeast(r register, limit int, label string)
	finish()
}

type listing struct{ bytes.Buffer }

func (l *listing) line(format string, args ...any) { fmt.Fprintf(l, "\t"+format+"\n", args...) }

// A function is a kernel that is being written. Its arguments are in registers: of a slice, the pointer.
type function struct {
	machine
	target
	out       *listing
	arguments map[string]register

	scratch         register
	nextRegister    register
	nextVector      vector
	labelsHandedOut int
}

func begin(t target, out *listing, k kernel) *function {
	f := &function{machine: t.newMachine(out), target: t, out: out, arguments: map[string]register{}}
	f.scratch = f.register()
	var loads []func()
	offset := 0
	var names []string
	for parameter := range strings.SplitSeq(k.signature, ", ") {
		name, kind, typed := strings.Cut(parameter, " ")
		if names = append(names, name); !typed {
			continue
		}
		size := map[string]int{"[]float32": 24, "[]float64": 24, "int": 8, "float32": 4, "bool": 1}[kind] // listed in this order, so none is padded
		for _, name := range names {
			r := f.register()
			if f.arguments[name] = r; strings.HasPrefix(kind, "[]") {
				name += "_base"
			}
			place := fmt.Sprintf("%s+%d(FP)", name, offset)
			loads, offset = append(loads, func() { f.argument(r, min(size, 8), place) }), offset+size
		}
		names = nil
	}
	fmt.Fprintf(out, "\n// func %s%s(%s)\nTEXT ·%[1]s%[2]s(SB), NOSPLIT, $0-%[4]d\n", k.name, t.suffix, k.signature, offset)
	for _, load := range loads {
		load()
	}
	return f
}

func (f *function) register() register {
	f.nextRegister++
	return f.nextRegister - 1
}

func (f *function) vector() vector {
	f.nextVector++
	return f.nextVector - 1
}

func (f *function) vectors(n int) (all []vector) {
	for range n {
		all = append(all, f.vector())
	}
	return all
}

func (f *function) zero(all ...vector) {
	for _, v := range all {
		f.apply(xor, v, v, v)
	}
}

func (f *function) bits(bits uint32) vector {
	v := f.vector()
	f.set(f.scratch, bits)
	f.splat(v, f.scratch)
	return v
}

func (f *function) constant(x float64) vector { return f.bits(math.Float32bits(float32(x))) }

// spread returns a float32 argument in every lane.
func (f *function) spread(name string) vector {
	v := f.vector()
	f.splat(v, f.arguments[name])
	return v
}

// at is one vector of a panel's row.
func (f *function) at(panel register, row, column int) address {
	return address{panel, row*f.width() + column*f.lanes}
}

func (f *function) advance(pointer register, words int) { f.increase(pointer, 4*words) }

func (f *function) newLabel(stem string) string {
	f.labelsHandedOut++
	return fmt.Sprint(stem, f.labelsHandedOut)
}

func (f *function) label(name string) { fmt.Fprintf(f.out, "\n%s:\n", name) }

// countDown runs body as often as step can be taken from count.
func (f *function) countDown(count register, step int, body func()) {
	again, done := f.newLabel("again"), f.newLabel("done")
	f.jumpIfBelow(count, step, done)
	f.label(again)
	body()
	f.increase(count, -step)
	f.jumpIfAtLeast(count, step, again)
	f.label(done)
}

// when runs body if a bool argument is true.
func (f *function) when(name string, body func()) {
	skip := f.newLabel("skip")
	f.jumpIfBelow(f.arguments[name], 1, skip)
	body()
	f.label(skip)
}

// rowLoop returns a loop over a panel argument, which can be used any number of times. Each of its turns,
// whose number is the argument count, takes so many rows.
func (f *function) rowLoop(panel, count string, rows int) func(body func(row register)) {
	row, left := f.register(), f.register()
	return func(body func(register)) {
		f.move(row, f.arguments[panel])
		f.move(left, f.arguments[count])
		f.countDown(left, 1, func() {
			body(row)
			f.advance(row, rows*f.width())
		})
	}
}

// polynomial sets p to its value at x. The coefficients start with the constant.
func (f *function) polynomial(p, x vector, coefficients []vector) {
	f.copy(p, coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		f.horner(p, x, coefficients[i])
	}
}
