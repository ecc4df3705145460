package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// maxOpcodes bounds memory, as an opcode of one byte can make an object.
const maxOpcodes = 1 << 24

// The values of a pickle, besides nil, string, []byte, *Array, *dtype, and float64 for every number and bool.
type (
	tuple  []any
	list   []any
	global string
)

// An unpickler reads the few opcodes that NumPy writes for arrays. It calls nothing: the four names that a pickle of
// arrays mentions are only compared, and any other name is refused.
type unpickler struct {
	data  []byte
	stack []any
	marks []int
	memo  map[uint64]any
	err   error
	// budget is the bytes that scalars may still copy. One string can be named by any number of them.
	budget int
}

func unpickle(data []byte) (*Array, error) {
	u := &unpickler{data: data, budget: 8 * len(data), memo: map[uint64]any{}}
	for range maxOpcodes {
		op := byte(u.unsigned(1))
		if op == '.' {
			if a, ok := u.pop().(*Array); ok && a.kind != 0 {
				return a, nil
			}
			u.fail(errNotData)
		}
		if u.step(op); u.err != nil {
			return nil, u.err
		}
	}
	return nil, fmt.Errorf("it is over the limit of %d Python objects; save it as arrays of float32", maxOpcodes)
}

func (u *unpickler) step(op byte) {
	switch op {
	case 0x80: // PROTO
		u.take(1)
	case 0x95: // FRAME
		u.take(8)
	case 'N':
		u.push(nil)
	case 0x88, 0x89: // NEWTRUE, NEWFALSE
		u.push(float64(0x89 - op))
	case 'K':
		u.push(float64(u.unsigned(1)))
	case 'M':
		u.push(float64(u.unsigned(2)))
	case 'J':
		u.push(float64(int32(u.unsigned(4))))
	case 'G':
		u.push(math.Float64frombits(bits.ReverseBytes64(u.unsigned(8))))
	case 0x8c:
		u.pushText(u.take(u.unsigned(1)))
	case 'X':
		u.pushText(u.take(u.unsigned(4)))
	case 'C':
		u.push(u.take(u.unsigned(1)))
	case 'B':
		u.push(u.take(u.unsigned(4)))
	case 'q':
		u.memo[u.unsigned(1)] = u.top()
	case 'r':
		u.memo[u.unsigned(4)] = u.top()
	case 0x94: // MEMOIZE
		u.memo[uint64(len(u.memo))] = u.top()
	case 'h':
		u.push(u.memo[u.unsigned(1)])
	case 'j':
		u.push(u.memo[u.unsigned(4)])
	default:
		u.compose(op)
	}
}

// compose handles the opcodes that make one value of others.
func (u *unpickler) compose(op byte) {
	switch op {
	case '(':
		u.marks = append(u.marks, len(u.stack))
	case ')':
		u.push(tuple{})
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		u.push(tuple(u.popFrom(len(u.stack) - int(op-0x84))))
	case 't':
		u.push(tuple(u.popMark()))
	case ']':
		u.push(new(list))
	case 'a':
		u.extend([]any{u.pop()})
	case 'e':
		u.extend(u.popMark())
	case 'c':
		module := u.line()
		u.pushGlobal(module, u.line())
	case 0x93: // STACK_GLOBAL
		name, _ := u.pop().(string)
		module, _ := u.pop().(string)
		u.pushGlobal(module, name)
	case 'R':
		args, _ := u.pop().(tuple)
		name, _ := u.pop().(global)
		u.push(u.reduce(name, args))
	case 'b':
		state, _ := u.pop().(tuple)
		u.build(state)
	default:
		u.fail(errNotData)
	}
}

func (u *unpickler) pushGlobal(module, name string) {
	multiarray := module == "numpy.core.multiarray" || module == "numpy._core.multiarray"
	if !(module == "numpy" && (name == "ndarray" || name == "dtype") || multiarray && (name == "_reconstruct" || name == "scalar")) {
		u.fail(fmt.Errorf("its pickle calls %.80q, and pickles are never run; save it as plain NumPy arrays", module+"."+name))
	}
	u.push(global(name))
}

func (u *unpickler) reduce(name global, args tuple) any {
	switch {
	case name == "_reconstruct":
		return &Array{}
	case name == "dtype" && len(args) > 0:
		descr, _ := args[0].(string)
		t, err := parseDtype(descr)
		u.fail(err)
		return &t
	case name == "scalar" && len(args) == 2:
		t, isType := args[0].(*dtype)
		data, _ := args[1].([]byte)
		if u.budget -= len(data); isType && t.kind != 'O' && len(data) == t.size && u.budget >= 0 {
			scalar := &Array{dtype: *t, data: data}
			if value, ok := scalar.Number(0); ok {
				return value
			}
			text, _ := scalar.Text(0)
			return text
		}
	}
	u.fail(errNotData)
	return nil
}

func (u *unpickler) build(state tuple) {
	switch target := u.top().(type) {
	case *Array:
		u.fail(target.setState(state))
	case *dtype:
		target.bigEndian = len(state) > 1 && state[1] == ">"
	default:
		u.fail(errNotData)
	}
}

func (u *unpickler) extend(items []any) {
	if l, ok := u.top().(*list); ok {
		*l = append(*l, items...)
	} else {
		u.fail(errNotData)
	}
}

func (u *unpickler) fail(err error) {
	if u.err == nil {
		u.err = err
	}
}

func (u *unpickler) take(n uint64) []byte {
	if n > uint64(len(u.data)) {
		u.fail(errTruncated)
		return nil
	}
	taken := u.data[:n]
	u.data = u.data[n:]
	return taken
}

func (u *unpickler) unsigned(size uint64) uint64 {
	var padded [8]byte
	copy(padded[:], u.take(size))
	return binary.LittleEndian.Uint64(padded[:])
}

func (u *unpickler) line() string {
	return strings.TrimSuffix(string(u.take(uint64(bytes.IndexByte(u.data, '\n')+1))), "\n")
}

func (u *unpickler) push(value any) { u.stack = append(u.stack, value) }

func (u *unpickler) pushText(text []byte) { u.push(strings.ToValidUTF8(string(text), "\ufffd")) }

func (u *unpickler) top() any {
	if len(u.stack) == 0 {
		u.fail(errNotData)
		return nil
	}
	return u.stack[len(u.stack)-1]
}

func (u *unpickler) pop() any {
	value := u.top()
	u.stack = u.stack[:max(len(u.stack)-1, 0)]
	return value
}

func (u *unpickler) popFrom(start int) []any {
	if start < 0 || start > len(u.stack) {
		u.fail(errNotData)
		return nil
	}
	items := slices.Clone(u.stack[start:])
	u.stack = u.stack[:start]
	return items
}

func (u *unpickler) popMark() []any {
	if len(u.marks) == 0 {
		return u.popFrom(-1)
	}
	start := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.popFrom(start)
}
