package judge

import (
	"iter"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/files/spill"
)

// A sheet is all that the regressions see of a conversation.
type sheet struct {
	*Conversation
	number  int       // in a Corpus
	context []float64 // turns x contextWidth
	buckets []uint16  // of one turn after another
	ends    []int32   // of each turn's buckets, after two zeros
}

// withoutText has a Conversation of its own, so that its arrays can wait on disk.
func (s sheet) withoutText() sheet {
	c := *s.Conversation
	c.Texts, c.source, c.Codes, c.Members = nil, nil, slices.Clone(c.Codes), slices.Clone(c.Members)
	for i := range c.Members {
		c.Members[i].Name = ""
	}
	s.Conversation = &c
	return s
}

func (s *sheet) arrays() []spill.Array {
	all := []spill.Array{spill.Of(&s.context), spill.Of(&s.buckets), spill.Of(&s.ends), spill.Of(&s.Speakers), spill.Of(&s.Vectors), spill.Of(&s.Labels)}
	for k := range s.Codes {
		all = append(all, spill.Of(&s.Codes[k]))
	}
	return all
}

func (s *sheet) features(turn int) []float64 { return s.context[turn*contextWidth:][:contextWidth] }

func (s *sheet) wordings(turn int) (own, before []uint16) {
	return s.buckets[s.ends[turn+1]:s.ends[turn+2]], s.buckets[s.ends[turn]:s.ends[turn+1]]
}

// A view is one turn of a sheet.
type view struct {
	vector, previous []float64 // the first turn's previous is zeros
	features         []float64
	own, before      []uint16 // the buckets of its wording, and of the turn before
}

// views lends each turn's.
func (s *sheet) views() iter.Seq2[int, *view] { return s.viewsFrom(0) }

func (s *sheet) viewsFrom(first int) iter.Seq2[int, *view] {
	return func(yield func(int, *view) bool) {
		dim := len(s.Vectors) / max(len(s.Speakers), 1)
		v := &view{vector: make([]float64, dim), previous: make([]float64, dim)}
		for turn := first; turn < len(s.Speakers); turn++ {
			v.vector, v.previous, v.features = v.previous, v.vector, s.features(turn)
			for j, x := range s.vector(turn) {
				v.vector[j] = float64(x)
			}
			if v.own, v.before = s.wordings(turn); !yield(turn, v) {
				return
			}
		}
	}
}

func (s *sheet) view(turn int) *view {
	for at, v := range s.viewsFrom(max(turn-1, 0)) {
		if at == turn {
			return v
		}
	}
	return nil
}

// A weigher is a regression that is ready for many turns.
type weigher struct {
	*Regression
	atZero float64 // the own log-odds of a turn whose features are all 0
}

func (r *Regression) weigher() weigher {
	w := weigher{r, r.Baseline - r.WordingMean - r.BeforeMean}
	for _, term := range []Linear{r.Network, r.Vector, r.Previous, r.Context} {
		w.atZero -= floats.Dot(term.Weights, term.Means)
	}
	return w
}

// own is a turn's log-odds without its surroundings.
func (w weigher) own(v *view, byNetwork float64) float64 {
	dot := func(l Linear, x []float64) float64 { return floats.Dot(l.Weights, x[:len(l.Weights)]) }
	return w.atZero + w.Network.Weights[0]*byNetwork + dot(w.Vector, v.vector) + dot(w.Previous, v.previous) + dot(w.Context, v.features) +
		w.Weighing.wording(w.Wording, v.own) + shared.wording(w.Before, v.before)
}

// ownLogOdds has each turn's for each regression that is not nil. byNetwork may be nil.
func (s *sheet) ownLogOdds(regressions []*Regression, byNetwork []float64) [][]float64 {
	all, weighers := make([][]float64, len(regressions)), make([]weigher, len(regressions))
	for k, r := range regressions {
		if r != nil {
			all[k], weighers[k] = make([]float64, len(s.Speakers)), r.weigher()
		}
	}
	if !slices.ContainsFunc(regressions, func(r *Regression) bool { return r != nil }) {
		return all
	}
	for turn, v := range s.views() {
		network := 0.0
		if byNetwork != nil {
			network = byNetwork[turn]
		}
		for k, w := range weighers {
			if w.Regression != nil {
				all[k][turn] = w.own(v, network)
			}
		}
	}
	return all
}
