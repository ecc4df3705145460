package npy

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Array is an array in memory, of numbers, strings or Python objects. Its items are indexed in C order.
type Array struct {
	Shape []int

	dtype
	data    []byte
	objects []any
	fortran []int // the shape of data, if it is in Fortran order
	first   int   // the index of item 0, in a view
}

// Decode reads a .npy file of the given size.
func Decode(r io.Reader, size int64) (*Array, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	a := &Array{Shape: h.shape, dtype: h.dtype}
	if size -= h.length; size < 0 || h.kind != 'O' && !a.fits(size) {
		return nil, errTruncated
	}
	// The buffer grows with what is really there, whatever size claims.
	data, err := io.ReadAll(io.LimitReader(r, size+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) != size:
		return nil, errTruncated
	case h.kind == 'O':
		return unpickle(data)
	}
	if a.data = data; h.fortran {
		a.fortran = h.shape
	}
	return a, nil
}

// fits reports whether the items take exactly that many bytes.
func (a *Array) fits(bytes int64) bool {
	if a.size == 0 {
		return bytes == 0
	}
	return bytes%int64(a.size) == 0 && bytes/int64(a.size) == int64(a.Len())
}

// Len is the number of items.
func (a *Array) Len() int {
	n, _ := countItems(a.Shape)
	return n
}

// At returns a[i], if that is an array: a slice of a, or an array that a holds as an object.
func (a *Array) At(i int) (*Array, bool) {
	if len(a.Shape) > 1 {
		view := *a
		view.Shape = a.Shape[1:]
		view.first += i * view.Len()
		return &view, true
	}
	if a.kind != 'O' {
		return nil, false
	}
	inner, ok := a.objects[a.first+i].(*Array)
	return inner, ok && inner.kind != 0
}

func (a *Array) item(i int) []byte {
	if i += a.first; a.fortran != nil {
		rest := i
		i = 0
		for axis := len(a.fortran) - 1; axis >= 0; axis-- {
			i, rest = i*a.fortran[axis]+rest%a.fortran[axis], rest/a.fortran[axis]
		}
	}
	return a.data[i*a.size : (i+1)*a.size]
}

// Number returns item i, if it is a number.
func (a *Array) Number(i int) (float64, bool) {
	switch a.kind {
	case 'U', 'S':
		return 0, false
	case 'O':
		value, ok := a.objects[a.first+i].(float64)
		return value, ok
	}
	return a.number(a.item(i)), true
}

// Floats fills dst from item first on, and reports whether they are all finite numbers.
func (a *Array) Floats(dst []float32, first int) bool {
	if a.kind == 'f' && a.fortran == nil {
		a.floats(dst, a.data[(a.first+first)*a.size:])
		return firstNonFinite(dst) < 0
	}
	for i := range dst {
		value, ok := a.Number(first + i)
		if !ok {
			return false
		}
		dst[i] = float32(value)
	}
	return firstNonFinite(dst) < 0
}

// Text returns item i, if it is a string or a number. None and NaN, pandas' missing text, are empty.
func (a *Array) Text(i int) (string, bool) {
	if value, ok := a.Number(i); ok {
		return strings.TrimPrefix(strconv.FormatFloat(value, 'f', -1, 64), "NaN"), true
	}
	switch a.kind {
	case 'S':
		return strings.ToValidUTF8(strings.TrimRight(string(a.item(i)), "\x00"), "\ufffd"), true
	case 'U':
		var text []byte
		unit := dtype{'u', 4, a.bigEndian}
		for rest := a.item(i); len(rest) > 0; rest = rest[4:] {
			text = utf8.AppendRune(text, rune(min(unit.number(rest), utf8.MaxRune+1)))
		}
		return strings.TrimRight(string(text), "\x00"), true
	}
	text, ok := a.objects[a.first+i].(string)
	return text, ok || a.objects[a.first+i] == nil
}

var errNotData = errors.New("its pickle is damaged, or holds more than arrays, numbers and strings; save it as plain NumPy arrays")

// setState takes what ndarray.__setstate__ does: a version, the shape, the type, the order and the items.
func (a *Array) setState(state tuple) error {
	if len(state) != 5 || a.kind != 0 {
		return errNotData
	}
	shape, ok := state[1].(tuple)
	t, isType := state[2].(*dtype)
	if !ok || !isType || len(shape) > 32 {
		return errNotData
	}
	for _, size := range shape {
		n, ok := size.(float64)
		if !ok || !(n >= 0 && n <= maxItems) {
			return errNotData
		}
		a.Shape = append(a.Shape, int(n))
	}
	n, ok := countItems(a.Shape)
	a.dtype = *t
	switch items := state[4].(type) {
	case *list:
		a.objects, ok = *items, ok && t.kind == 'O' && len(*items) == n
	case []byte:
		if a.data, ok = items, ok && t.kind != 'O' && a.fits(int64(len(items))); state[3] == 1.0 {
			a.fortran = a.Shape
		}
	default:
		ok = false
	}
	if !ok {
		return errNotData
	}
	return nil
}
