package npy

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "x.npy")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readRows(path string, first, n int) ([]float32, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	values := make([]float32, n*f.Cols())
	return values, f.ReadRows(values, first)
}

func encode(t *testing.T, rows, cols int, values []float32) []byte {
	t.Helper()
	var buf bytes.Buffer
	w, err := NewWriter(&buf, rows, cols)
	if err != nil || w.Write(values) != nil || w.Close() != nil {
		t.Fatal("cannot write", err)
	}
	return buf.Bytes()
}

var matrix = []float32{0, 0.5, 1, 1.5, 2, 2.5}

func TestEveryLayoutOfNumPy(t *testing.T) {
	paths, _ := filepath.Glob("testdata/f[48]*.npy")
	if len(paths) != 9 {
		t.Fatalf("found %d samples", len(paths))
	}
	for _, path := range paths {
		for first := range 2 {
			if got, err := readRows(path, first, 2-first); err != nil || !slices.Equal(got, matrix[3*first:]) {
				t.Errorf("%s from row %d: got %v, %v", path, first, got, err)
			}
		}
		data, got := sample(t, filepath.Base(path)), make([]float32, 3)
		a, err := Decode(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		if row, ok := a.At(1); !ok || !row.Floats(got, 0) || !slices.Equal(got, matrix[3:]) {
			t.Errorf("%s decoded: row 1 is %v", path, got)
		}
	}
}

func TestWriterMatchesNumPy(t *testing.T) {
	want := sample(t, "f4.npy")
	if got := encode(t, 2, 3, matrix); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	file, err := os.Create(save(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w, err := NewWriter(file, UnknownRows, 3)
	if err != nil || w.Write(matrix[:3]) != nil || w.Write(matrix[3:]) != nil || w.Close() != nil {
		t.Fatal("cannot write", err)
	}
	if got, _ := os.ReadFile(file.Name()); !bytes.Equal(got, want) {
		t.Errorf("with rows unknown: got %q", got)
	}
	if w, _ := NewWriter(new(bytes.Buffer), 3, 3); w.Write(matrix) != nil || w.Close() == nil {
		t.Error("a missing row was not reported")
	}
}

// The matrix is larger than the blocks in which it is converted.
func TestRandomRanges(t *testing.T) {
	const rows, cols = 9000, 7
	random := rand.New(rand.NewPCG(1, 2))
	values, transposed := make([]float32, rows*cols), make([]float32, rows*cols)
	for i := range values {
		values[i] = float32(random.NormFloat64())
		transposed[i%cols*rows+i/cols] = values[i]
	}
	plain := encode(t, rows, cols, values)
	big := bytes.Replace(plain, []byte("<f4"), []byte(">f4"), 1)
	for item := range slices.Chunk(big[128:], 4) {
		slices.Reverse(item)
	}
	fortran := bytes.Replace(encode(t, rows, cols, transposed), []byte("False"), []byte("True "), 1)
	for name, data := range map[string][]byte{"plain": plain, "big-endian": big, "Fortran": fortran} {
		path := save(t, data)
		for range 20 {
			first := random.IntN(rows)
			n := random.IntN(rows - first + 1)
			if got, err := readRows(path, first, n); err != nil || !slices.Equal(got, values[first*cols:(first+n)*cols]) {
				t.Fatalf("%s: %d rows from %d differ (%v)", name, n, first, err)
			}
		}
	}
}

func TestReadVector(t *testing.T) {
	if got, err := ReadVector("testdata/vector.npy"); err != nil || !slices.Equal(got, matrix[:3]) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ReadVector("testdata/f4.npy"); err == nil || !strings.Contains(err.Error(), "one vector") {
		t.Errorf("a matrix gave %v", err)
	}
}

func TestRefusals(t *testing.T) {
	good := sample(t, "f4.npy")
	for want, data := range map[string][]byte{
		"needs 152 bytes and it has 151": good[:len(good)-1],
		"cut short":                      good[:40],
		"bytes after its array":          slices.Concat(good, good),
		"pickled Python objects":         sample(t, "objects.npy"),
		"it is a pickle":                 []byte("\x80\x04N."),
		"zip archive":                    []byte("PK\x03\x04"),
		"not a .npy file":                []byte("0.1,0.2\n"),
		"float32 or float64":             sample(t, "integers.npy"),
		`"<f2"`:                          sample(t, "half.npy"),
		"shape is [1 2 3]":               sample(t, "cube.npy"),
		"empty":                          encode(t, 0, 3, nil),
		"header is damaged":              bytes.Replace(good, []byte("(2, 3), }                 "), []byte("(99999999999,99999999999)}"), 1),
		"row 2, column 1":                encode(t, 2, 1, []float32{1, float32(math.NaN())}),
		"not whole rows":                 encode(t, 1, 3, matrix[:3]),
	} {
		path := save(t, data)
		if _, err := readRows(path, 0, 2); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestObjects(t *testing.T) {
	data := sample(t, "objects.npy")
	a, err := Decode(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	got := make([]float32, 6)
	if inner, ok := a.At(0); !ok || !inner.Floats(got, 0) || !slices.Equal(got, matrix) {
		t.Errorf("the inner array is %v", got)
	}
	for i, want := range []string{"Zoë", "", "1.5", "-70000"} {
		if text, ok := a.Text(i + 1); !ok || text != want {
			t.Errorf("item %d is %q, want %q", i+1, text, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, name := range []string{"objects.npy", "f8-big-fortran.npy", "f4-version2.npy", "integers.npy"} {
		f.Add(sample(f, name))
	}
	var visit func(a *Array, depth int)
	visit = func(a *Array, depth int) {
		for i := range min(a.Len(), 16) {
			a.Text(i)
			a.Floats(make([]float32, 1), a.Len()-1-i)
			if depth > 0 && len(a.Shape) > 0 && i < a.Shape[0] {
				if inner, ok := a.At(i); ok {
					visit(inner, depth-1)
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := Decode(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		if a.size > 0 && a.Len() > len(data) {
			t.Fatalf("%d bytes gave %d items", len(data), a.Len())
		}
		visit(a, 2)
	})
}

func TestHeadersOfOtherWriters(t *testing.T) {
	for _, dict := range []string{
		"{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L), }",
		"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}",
		"{'shape': (2, 3), 'fortran_order': False, 'descr': '<f4'}",
	} {
		data := sample(t, "f4.npy")
		copy(data[10:127], dict+strings.Repeat(" ", 117))
		if got, err := readRows(save(t, data), 0, 2); err != nil || !slices.Equal(got, matrix) {
			t.Errorf("%s: got %v, %v", dict, got, err)
		}
	}
}
