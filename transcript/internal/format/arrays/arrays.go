// Package arrays reads the Mech4Mech project's NumPy archives.
package arrays

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/files/npy"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// An npz is an archive of NumPy arrays. Its first error sticks.
type npz struct {
	*input.Collector
	archive  *unzip.Archive
	err      error
	expanded int64 // bytes of rows so far
}

// Read reads either of the Mech4Mech project's npz layouts.
func Read(in *input.Collector, archive *unzip.Archive) error {
	z := &npz{Collector: in, archive: archive, err: archive.CheckSize()}
	if archive.Has("observations.npy") {
		return z.readObservations()
	}
	return z.readSequences()
}

// array is nil if the archive has none of that name.
func (z *npz) array(name string) *npy.Array {
	if z.err != nil || !z.archive.Has(name+".npy") {
		return nil
	}
	part, size, err := z.archive.Part(name + ".npy")
	var a *npy.Array
	if err == nil {
		defer part.Close()
		a, err = npy.Decode(part, size)
	}
	if err != nil {
		z.err = fmt.Errorf("array %s: %w", name, err)
	}
	return a
}

func (z *npz) labels() *npy.Array {
	if z.Opt.Labels.Dimensions == nil {
		return nil
	}
	return z.array("Y")
}

// expect checks the size of an array that goes with the observations.
func (z *npz) expect(name string, a *npy.Array, length int, of string) {
	if z.err == nil && a != nil && a.Len() != length {
		z.err = fmt.Errorf("array %s has shape %v, but there are %d %s; save them together again", name, a.Shape, length, of)
	}
}

// checkShape returns the sizes of an array of turns x members x dimensions.
func checkShape(name string, a *npy.Array) (turns, members, dims int, err error) {
	if len(a.Shape) != 3 || a.Shape[1] == 0 || a.Shape[2] == 0 {
		return 0, 0, 0, fmt.Errorf("array %s has shape %v; it must be turns x members x dimensions", name, a.Shape)
	}
	if a.Shape[1] > roles.MaxMembers {
		return 0, 0, 0, fmt.Errorf("array %s is over the limit of %d members; it must be turns x members x dimensions", name, roles.MaxMembers)
	}
	return a.Shape[0], a.Shape[1], a.Shape[2], nil
}

func (z *npz) readObservations() error {
	x, speakers, silence := z.array("observations"), z.array("speaker_indices"), z.array("silence_embedding")
	texts, names, y := z.array("texts"), z.array("student_names"), z.labels()
	if z.err != nil {
		return z.err
	}
	turns, members, dims, err := checkShape("observations", x)
	if err != nil {
		return err
	}
	if speakers == nil {
		return errors.New("it has observations but no speaker_indices; save them together")
	}
	z.expect("speaker_indices", speakers, turns, "turns")
	z.expect("texts", texts, turns, "turns")
	z.expect("student_names", names, members, "members")
	z.expect("silence_embedding", silence, dims, "dimensions")
	if z.err == nil && silence != nil {
		z.Silence, z.err = vector("silence_embedding", silence, 0, make([]float32, dims))
	}
	for t := 0; t < turns && z.err == nil; t++ {
		j, ok := speakers.Number(t)
		if !ok || j != math.Trunc(j) || j < -1 || j >= float64(members) {
			return fmt.Errorf("row %d: speaker_indices must hold a member from 0 to %d, or -1 for nobody", t+1, members-1)
		}
		r := rows.Row{First: t + 1}
		if j >= 0 {
			r.Speaker, r.Text = z.text("student_names", names, int(j)), z.text("texts", texts, t)
		}
		z.addVector(&r, "observations", x, y, t, int(j))
	}
	return z.err
}

func (z *npz) text(name string, a *npy.Array, i int) string {
	if a == nil {
		return ""
	}
	text, ok := a.Text(i)
	if !ok && z.err == nil {
		z.err = fmt.Errorf("array %s does not hold text at index %d; save it as an array of strings", name, i)
	}
	return text
}

// addVector adds turn t, which member j speaks; or nobody, if j is negative.
func (z *npz) addVector(r *rows.Row, name string, x, y *npy.Array, t, j int) {
	if j < 0 {
		z.Skip(concern.NobodySpeaks, r.First)
		return
	}
	if wording.CleanName(r.Speaker) == "" {
		r.Speaker = "Member " + strconv.Itoa(j+1)
	}
	members, dims := x.Shape[1], x.Shape[2]
	v, err := vector(name, x, t*members+j, make([]float32, dims))
	if err == nil && y != nil {
		var codes uint64
		codes, err = z.oneHot(y, x, t, j)
		z.Mark(r, coding.Annotation{Codes: codes}, 0)
	}
	// A pickle can name one array or string many times over.
	if z.expanded += int64(4*dims + len(r.Text) + len(r.Speaker)); z.expanded > unzip.MaxUnpacked {
		err = unzip.ErrTooLarge
	}
	if err == nil {
		_, err = z.Take(r, v)
	}
	if err != nil && z.err == nil {
		z.err = fmt.Errorf("%s: %w", z.Place(r.First), err)
	}
}

// vector reads the i-th vector of an array into dst.
func vector(name string, a *npy.Array, i int, dst []float32) ([]float32, error) {
	if !a.Floats(dst, i*len(dst)) {
		return nil, fmt.Errorf("array %s holds something that is not a finite number; make the vectors again", name)
	}
	return dst, nil
}

func (z *npz) oneHot(y, x *npy.Array, t, j int) (codes uint64, err error) {
	classes := len(z.Opt.Labels.Dimensions[0].Classes)
	if want := []int{x.Shape[0], x.Shape[1], classes}; !slices.Equal(y.Shape, want) {
		return 0, setting.Errorf("array Y has shape %v, and a codebook of %d classes needs %v; give another %v, or %v %s",
			y.Shape, classes, want, setting.Codebook, setting.LabelColumn, headers.NoColumn)
	}
	for c := range classes {
		switch mark, ok := y.Number((t*x.Shape[1]+j)*classes + c); {
		case !ok || mark != 0 && mark != 1:
			return 0, errors.New("array Y must hold only 0 and 1")
		case mark == 1:
			codes |= 1 << c
		}
	}
	return codes, nil
}

// readSequences reads X and Y, which hold an array for each conversation, and no names or text.
func (z *npz) readSequences() error {
	x, y := z.array("X"), z.labels()
	if z.err != nil {
		return z.err
	}
	xs, ok := sequences(x)
	if !ok {
		return input.NotTranscript{Err: fmt.Errorf("array X, of shape %v, does not hold conversations; each must be an array of turns x members x dimensions", x.Shape)}
	}
	ys := make([]*npy.Array, len(xs))
	if y != nil {
		if ys, ok = sequences(y); !ok || len(ys) != len(xs) {
			return fmt.Errorf("array Y does not hold an array of turns x members x classes for each of the %d in X; save them together again", len(xs))
		}
	}
	if err := z.findSilence(xs); err != nil {
		return err
	}
	base := z.Name
	for i := 0; i < len(xs) && z.err == nil; i++ {
		if z.StartSheet(""); len(xs) > 1 {
			z.Name, z.Unit = base+"/"+strconv.Itoa(i+1), fmt.Sprintf("conversation %d, row", i+1)
		}
		z.readSequence(xs[i], ys[i])
	}
	z.Name, z.Unit = base, "row"
	return z.err
}

// sequences splits an array into conversations. NumPy stacks those of one size into a fourth dimension.
func sequences(a *npy.Array) (parts []*npy.Array, ok bool) {
	if len(a.Shape) == 3 {
		return []*npy.Array{a}, true
	}
	if len(a.Shape) != 1 && len(a.Shape) != 4 || a.Len() == 0 || a.Shape[0] > rows.MaxTurns {
		return nil, false
	}
	for i := range a.Shape[0] {
		part, ok := a.At(i)
		if !ok {
			return nil, false
		}
		parts = append(parts, part)
	}
	return parts, true
}

// findSilence takes the commoner of the first two members' first vectors: only one of them can be speaking.
func (z *npz) findSilence(xs []*npy.Array) error {
	var candidates [2][]float32
	var counts [2]int
	var items int64
	for _, x := range xs {
		turns, members, dims, err := checkShape("X", x)
		if err != nil {
			return err
		}
		if dims != xs[0].Shape[2] {
			return fmt.Errorf("array X has vectors of both %d and %d dimensions; make them all with one encoder", xs[0].Shape[2], dims)
		}
		if items += int64(x.Len()); 4*items > unzip.MaxUnpacked {
			return unzip.ErrTooLarge
		}
		if members < 2 || turns == 0 {
			continue
		}
		v := make([]float32, dims)
		for i := range turns * members {
			if _, err := vector("X", x, i, v); err != nil {
				return err
			}
			if i < 2 && candidates[i] == nil {
				candidates[i] = slices.Clone(v)
			}
			for c := range candidates {
				if sameVector(v, candidates[c]) {
					counts[c]++
				}
			}
		}
	}
	if z.Silence = candidates[0]; counts[1] > counts[0] {
		z.Silence = candidates[1]
	} else if counts[0] == counts[1] && !sameVector(candidates[0], candidates[1]) {
		return errors.New("array X has no vector that the silent members share, so its speakers cannot be told; save it as observations with speaker_indices")
	}
	return nil
}

// sameVector allows for the rounding that differs between an encoder's batches.
func sameVector(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) <= 1e-5 })
}

func (z *npz) readSequence(x, y *npy.Array) {
	if x.Len() == 0 {
		return
	}
	members, v := x.Shape[1], make([]float32, x.Shape[2])
	for t := 0; t < x.Shape[0] && z.err == nil; t++ {
		speaker := -1
		for j := range members {
			if x.Floats(v, (t*members+j)*len(v)); sameVector(v, z.Silence) {
				continue
			}
			if speaker >= 0 {
				z.err = fmt.Errorf("%s: members %d and %d both differ from the silence vector; a turn has one speaker", z.Place(t+1), speaker+1, j+1)
				return
			}
			speaker = j
		}
		z.addVector(&rows.Row{First: t + 1}, "X", x, y, t, speaker)
	}
}

// Is recognises either layout by its array of vectors.
func Is(archive *unzip.Archive) bool { return archive.Has("observations.npy") || archive.Has("X.npy") }
