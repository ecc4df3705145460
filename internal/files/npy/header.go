// Package npy reads and writes NumPy's .npy format.
//
// File reads rows of a matrix on demand, and Writer streams one out. Decode loads a whole array of any kind,
// and reads an array of Python objects as data, without running its pickle.
//
// It parses the header itself. npyio's parser takes only NumPy's own spelling: it reads the shape (1, 2) as (1)
// if no comma follows, panics on keys in another order, and refuses Python 2's "1L" and version 3.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	magic     = "\x93NUMPY"
	maxHeader = 64 << 10
	maxItems  = 1 << 48
)

var (
	errTruncated = errors.New("it is cut short; save or copy it again")
	errHeader    = errors.New("its .npy header is damaged; save it again with numpy.save")

	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

// dtype is the type of an array's items.
type dtype struct {
	kind      byte // as NumPy names it: f, i, u, b, U, S or O
	size      int  // bytes
	bigEndian bool
}

func parseDtype(descr string) (dtype, error) {
	code := strings.TrimLeft(descr, "<>|=")
	if code != "" {
		size, _ := strconv.Atoi(code[1:])
		t := dtype{code[0], size, descr[0] == '>'}
		switch {
		case t.kind == 'O':
			return dtype{kind: 'O'}, nil
		case t.kind == 'U' && size >= 0 && size < 1<<28:
			t.size *= 4
			return t, nil
		case t.kind == 'S' && size >= 0 && size < 1<<30, t.kind == 'b' && size == 1, t.kind == 'f' && (size == 4 || size == 8),
			(t.kind == 'i' || t.kind == 'u') && (size == 1 || size == 2 || size == 4 || size == 8):
			return t, nil
		}
	}
	return dtype{}, fmt.Errorf("it holds items of type %.20q, which is not read; save it with .astype('float32')", descr)
}

// number decodes the item at the start of b.
func (t dtype) number(b []byte) float64 {
	var bits uint64
	for i := range t.size {
		if t.bigEndian {
			bits = bits<<8 | uint64(b[i])
		} else {
			bits |= uint64(b[i]) << (8 * i)
		}
	}
	switch spare := 64 - 8*t.size; {
	case t.kind == 'f' && t.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case t.kind == 'f':
		return math.Float64frombits(bits)
	case t.kind == 'i':
		return float64(int64(bits<<spare) >> spare)
	}
	return float64(bits)
}

// floats decodes len(dst) items. The usual types have loops of their own.
func (t dtype) floats(dst []float32, src []byte) {
	switch {
	case t == dtype{'f', 4, false}:
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))
		}
	case t == dtype{'f', 8, false}:
		for i := range dst {
			dst[i] = float32(math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:])))
		}
	default:
		for i := range dst {
			dst[i] = float32(t.number(src[t.size*i:]))
		}
	}
}

type header struct {
	dtype
	shape   []int
	fortran bool
	length  int64 // of the header itself
}

func readHeader(r io.Reader) (header, error) {
	var h header
	prefix := make([]byte, len(magic)+6)
	n, _ := io.ReadFull(r, prefix[:len(magic)+4])
	switch start := string(prefix[:n]); {
	case strings.HasPrefix(start, "PK"):
		return h, errors.New("it is a zip archive, as numpy.savez and torch.save write; save one array with numpy.save")
	case strings.HasPrefix(start, "\x80"):
		return h, errors.New("it is a pickle, which is never run; save the array with numpy.save")
	case !strings.HasPrefix(start, magic[:min(n, len(magic))]):
		return h, errors.New("it is not a .npy file; save the array with numpy.save")
	case n < len(magic)+4:
		return h, errTruncated
	case prefix[6] < 1 || prefix[6] > 3:
		return h, fmt.Errorf("it is in version %d of the .npy format, and 1 to 3 are read; save it with an older NumPy", prefix[6])
	case prefix[6] > 1:
		if _, err := io.ReadFull(r, prefix[n:]); err != nil {
			return h, errTruncated
		}
		n += 2
	}
	size := binary.LittleEndian.Uint32(prefix[len(magic)+2:])
	if size > maxHeader {
		return h, errHeader
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return h, errTruncated
	}
	h.length = int64(n + len(text))
	return h, h.parse(string(text))
}

func (h *header) parse(text string) (err error) {
	descr, order, shape := descrField.FindStringSubmatch(text), orderField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return errHeader
	}
	h.fortran = order[1] == "True"
	for field := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		n, err := strconv.Atoi(field)
		if err != nil {
			return errHeader
		}
		h.shape = append(h.shape, n)
	}
	if _, ok := countItems(h.shape); !ok {
		return errHeader
	}
	if descr[1] == "" {
		descr[1] = "record"
	}
	h.dtype, err = parseDtype(descr[1])
	return err
}

// countItems is not ok if the shape is absurd, even with no items.
func countItems(shape []int) (n int, ok bool) {
	n, bound := 1, int64(1)
	for _, size := range shape {
		if size < 0 || int64(size) > maxItems/bound {
			return 0, false
		}
		n, bound = n*size, bound*int64(max(size, 1))
	}
	return n, len(shape) <= 32
}

// firstNonFinite returns the index of the first NaN or infinity, or -1.
func firstNonFinite(values []float32) int {
	const exponent = 0x7f800000
	for i, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return i
		}
	}
	return -1
}
