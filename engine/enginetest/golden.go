package enginetest

import (
	"bytes"
	"embed"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/mechtrace/mechtrace/engine"
)

// The reference values come from an independent implementation, on made-up data.
//
//go:embed testdata
var testdata embed.FS

type reference struct {
	Train     string
	ELBO      []float64
	Pi        [][]float64
	P         [][][]float64
	T0, T1    referenceGaussian
	Posterior map[string]struct {
		Group   [][]float64
		Members map[string][][4]float64
	}
}

type referenceGaussian struct {
	Mu   []float64
	A, Q [][]float64
}

func (g referenceGaussian) flat(keepRows bool) engine.Gaussian {
	flat := engine.Gaussian{Mu: g.Mu, Q: slices.Concat(g.Q...)}
	if keepRows {
		flat.A = slices.Concat(g.A...)
	}
	return flat
}

func (s suite) golden(t *testing.T) {
	for _, model := range []string{"full", "keep-rows", "no-feedback", "no-system"} {
		for _, rounds := range []int{0, 15} {
			name := model + "-" + strconv.Itoa(rounds)
			t.Run(name, func(t *testing.T) { s.goldenFile(t, name, rounds) })
		}
	}
}

func (s suite) goldenFile(t *testing.T, name string, rounds int) {
	var want reference
	must(t, json.Unmarshal(readFile(t, name+".json"), &want))
	stem, _, _ := strings.Cut(want.Train, ".csv")
	silence := readVectors(t, stem+"-silence.npy")
	structure := engine.Structure{
		Dim: len(silence), Classes: 8, Silence: silence,
		NoSystem:   strings.Contains(want.Train, "--no-system"),
		NoFeedback: strings.Contains(want.Train, "--feedback none"),
		KeepRows:   strings.Contains(want.Train, "--keep-rows"),
	}
	data, names, members := readRows(t, stem, structure.Dim)
	got := s.fit(t, data, structure, engine.Options{Rounds: rounds, KeepLast: true})

	near(t, "ELBO", got.ELBO, want.ELBO, 0, s.Relative)
	near(t, "Pi", flatPi(got.Params.Pi)[:len(want.Pi)*len(want.Pi)], slices.Concat(want.Pi...), s.Absolute, 0)
	near(t, "P", flatP(got.Params.P, len(want.P)), slices.Concat(slices.Concat(want.P...)...), s.Absolute, 0)
	s.sameGaussian(t, "T0", got.Params.T0, want.T0.flat(structure.KeepRows))
	s.sameGaussian(t, "T1", got.Params.T1, want.T1.flat(structure.KeepRows))
	for i, posterior := range s.apply(t, got.Params, data) {
		var expected engine.Posterior
		states := want.Posterior[names[i]]
		for turn, group := range states.Group {
			expected.Group = append(expected.Group, group[1:]...)
			for j, member := range members[i] {
				state := engine.S1
				if int(data[i].Speakers[turn]) == j {
					state = engine.T1
				}
				expected.Reasoning = append(expected.Reasoning, states.Members[member][turn][state])
			}
		}
		s.samePosterior(t, posterior, expected)
	}
}

func readFile(t *testing.T, name string) []byte {
	data, err := testdata.ReadFile("testdata/" + name)
	must(t, err)
	return data
}

func readVectors(t *testing.T, name string) (vectors []float32) {
	must(t, npy.Read(bytes.NewReader(readFile(t, name)), &vectors))
	return vectors
}

// readRows reads a table of conversation, speaker, text and label, with human feedback.
func readRows(t *testing.T, stem string, dim int) (data []engine.Conversation, names []string, members [][]string) {
	rows, err := csv.NewReader(bytes.NewReader(readFile(t, stem+".csv"))).ReadAll()
	must(t, err)
	vectors := readVectors(t, stem+".npy")
	for r, row := range rows[1:] {
		if !slices.Contains(names, row[0]) {
			data, names, members = append(data, engine.Conversation{}), append(names, row[0]), append(members, nil)
		}
		c, speakers := &data[len(data)-1], &members[len(data)-1]
		if !slices.Contains(*speakers, row[1]) {
			*speakers = append(*speakers, row[1])
		}
		label, err := strconv.ParseInt(row[3], 10, 8)
		must(t, err)
		c.Members = len(*speakers)
		c.Speakers = append(c.Speakers, int32(slices.Index(*speakers, row[1])))
		c.Vectors = append(c.Vectors, vectors[r*dim:(r+1)*dim]...)
		c.Labels = append(c.Labels, int8(label))
		c.Feedback = c.Labels
	}
	return data, names, members
}
