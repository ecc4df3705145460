package engine_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
)

var structure = engine.Structure{Dim: 2, Classes: 8}

// talk returns a conversation whose turns with evidence lie a little apart from the rest.
func talk(turns int) engine.Conversation {
	random := rand.New(rand.NewPCG(1, uint64(turns)))
	c := engine.Conversation{Members: 3}
	for range turns {
		label := max(0, random.IntN(12)-6)
		c.Speakers = append(c.Speakers, random.Int32N(3))
		c.Labels = append(c.Labels, int8(label))
		c.Feedback = append(c.Feedback, int8(label*random.IntN(2)))
		c.Vectors = append(c.Vectors, float32(random.NormFloat64()+float64(min(label, 1))), float32(random.NormFloat64()*float64(1+label)/4))
	}
	return c
}

func try(t *testing.T, s engine.Structure, o engine.Options, data ...engine.Conversation) (*engine.Fitted, error) {
	return engine.Fit(t.Context(), cpu.New(), engine.InMemory(data), s, o)
}

func fit(t *testing.T, s engine.Structure, o engine.Options, data ...engine.Conversation) *engine.Fitted {
	t.Helper()
	fitted, err := try(t, s, o, data...)
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want one with %q", err, cause)
	}
}

func TestKeepBestKeepsWhatTheBestSweepRanWith(t *testing.T) {
	best := fit(t, structure, engine.Options{Rounds: 15}, talk(400))
	if best.KeptRound != floats.MaxIdx(best.Score) || best.KeptRound == 0 || best.KeptRound == 15 {
		t.Fatalf("kept round %d of scores %.3f, want the best, which is no end", best.KeptRound, best.Score)
	}
	before := fit(t, structure, engine.Options{Rounds: best.KeptRound - 1, KeepLast: true}, talk(400))
	if !reflect.DeepEqual(best.Params, before.Params) {
		t.Error("the kept parameters are not those of the M-step before the best sweep")
	}
}

func TestAnUndefinedScoreIsZeroAndTheEarliestWins(t *testing.T) {
	c := talk(100)
	for turn := range c.Labels {
		c.Labels[turn] = 3
	}
	got := fit(t, structure, engine.Options{Rounds: 2, KMeans: true}, c)
	if !slices.Equal(got.Score, []float64{0, 0, 0}) || got.KeptRound != 0 {
		t.Errorf("scores %v, kept round %d", got.Score, got.KeptRound)
	}
}

func TestWithoutLabelsKMeansKeepsTheLastRoundOfTheBestELBO(t *testing.T) {
	c := talk(200)
	c.Labels = nil
	var finals []float64
	done := 0
	got := fit(t, structure, engine.Options{
		Rounds: 2, KMeans: true,
		Progress: func(n, total int) { done = n * 100 / total },
		AfterRound: func(s *engine.Snapshot) error {
			if s.Round == 3 {
				finals = append(finals, s.Run.ELBO[2])
			}
			return nil
		},
	}, c)
	if len(finals) != 10 || finals[0] == finals[1] || got.ELBO[2] != slices.Max(finals) || got.KeptRound != 2 || got.Score != nil || done != 100 {
		t.Errorf("kept round %d with ELBO %v of %v; scores %v; %d%% done", got.KeptRound, got.ELBO, finals, got.Score, done)
	}
}

func TestShrinkPullsTowardThePool(t *testing.T) {
	c := talk(51)
	plain := fit(t, structure, engine.Options{Hold: true}, c).Params
	shrunk := fit(t, structure, engine.Options{Hold: true, Shrink: 0.75}, c).Params
	var evidence float64
	for _, label := range c.Labels[1:] {
		evidence += float64(min(label, 1))
	}
	pool := floats.AddScaledTo(make([]float64, 4), floats.ScaleTo(make([]float64, 4), 1-evidence/50, plain.T0.Q), evidence/50, plain.T1.Q)
	sphere := (pool[0] + pool[3]) / 2
	for i, identity := range []float64{1, 0, 0, 1} {
		if want := 0.25*plain.T1.Q[i] + 0.75*(50*pool[i]+2*sphere*identity)/52; math.Abs(shrunk.T1.Q[i]-want) > 1e-12 {
			t.Errorf("Q[%d] = %v, want %v", i, shrunk.T1.Q[i], want)
		}
	}
}

func TestWithoutFeedbackTheGroupStatesStayAlike(t *testing.T) {
	c := talk(200)
	c.Feedback = []int8{99} // ignored, so never read
	p := fit(t, engine.Structure{Dim: 2, Classes: 8, NoFeedback: true}, engine.Options{Rounds: 9, KeepLast: true, Anchor: 0.1}, c).Params
	q, err := engine.Apply(t.Context(), cpu.New(), p, []engine.Conversation{c})
	if err != nil || p.P[0] != p.P[1] || p.Pi != [2][2]float64{} || slices.Min(q[0].Group) != 0.5 || slices.Max(q[0].Group) != 0.5 {
		t.Errorf("error %v, Pi %v, P %v", err, p.Pi, p.P)
	}
}

func TestBadDataIsNamed(t *testing.T) {
	for cause, spoil := range map[string]func(*engine.Conversation){
		"conversation 2: it has no turns":     func(c *engine.Conversation) { *c = engine.Conversation{} },
		"need 18 numbers, not 17":             func(c *engine.Conversation) { c.Vectors = c.Vectors[1:] },
		"9 turns but 8 labels":                func(c *engine.Conversation) { c.Labels = c.Labels[1:] },
		"9 turns but 0 feedback":              func(c *engine.Conversation) { c.Feedback = nil },
		"turn 5: speaker 3 is not":            func(c *engine.Conversation) { c.Speakers[4] = 3 },
		"turn 1: label 8 is not":              func(c *engine.Conversation) { c.Labels[0] = 8 },
		"turn 9: feedback -1 is not":          func(c *engine.Conversation) { c.Feedback[8] = -1 },
		"turn 2: its vector is NaN, infinite": func(c *engine.Conversation) { c.Vectors[3] = float32(math.Inf(-1)) },
	} {
		c := talk(9)
		spoil(&c)
		_, err := try(t, structure, engine.Options{}, talk(50), c)
		wantError(t, err, cause)
	}
	_, err := try(t, structure, engine.Options{})
	wantError(t, err, "no conversations")
}

func TestBadSettingsAreNamed(t *testing.T) {
	stop := errors.New("the disk is full")
	for cause, o := range map[string]engine.Options{
		"cannot be negative":  {Rounds: -1},
		"shrink must be":      {Shrink: math.NaN()},
		"anchor must be":      {Anchor: -1},
		"snapshot is damaged": {Resume: &engine.Snapshot{}},
		"disk is full":        {AfterRound: func(*engine.Snapshot) error { return stop }},
		"the disk":            {Sum: func([]float64) error { return stop }},
	} {
		_, err := try(t, structure, o, talk(50))
		wantError(t, err, cause)
	}
	for cause, s := range map[string]engine.Structure{
		"at least 1 dimension": {Classes: 2},
		"from 2 to 128":        {Dim: 2, Classes: 129},
		"silence vector has 1": {Dim: 2, Classes: 8, Silence: []float32{0}},
	} {
		_, err := try(t, s, engine.Options{}, talk(50))
		wantError(t, err, cause)
	}
}

// stored is a model as model files hold it. Its field names must never change.
const stored = `{"dim":2,"classes":8,"keep_rows":true,"silence":[1,0],"pi":[[0.5,-0.5],[0,0]],` +
	`"p":[[[0,0,0,0],[0,0,0,0],[0,0,0,0],[0,0,0,0]],[[0,1,0,0],[0,0,0,0],[0,0,0,0],[0,0,0,0]]],` +
	`"t0":{"mu":[0,0],"a":[0,0,0,0],"q":[1,0,0,1]},"t1":{"mu":[1,0],"a":[0,0,1,0],"q":[4,0,0,1]}}`

func parse(t *testing.T, text string) *engine.Params {
	var p engine.Params
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	return &p
}

func TestStoredParamsLoadAndDamageIsNamed(t *testing.T) {
	p := parse(t, stored)
	if text, _ := json.Marshal(p); p.Validate() != nil || string(text) != stored {
		t.Errorf("error %v; written back as %s", p.Validate(), text)
	}
	for cause, edit := range map[string][2]string{
		"T1 is not positive definite": {"[4,0,0,1]", "[4,3,3,1]"},
		"not symmetric":               {"[4,0,0,1]", "[4,1,0,1]"},
		"do not fit 2 dimensions":     {`"mu":[1,0]`, `"mu":[1]`},
		"huge":                        {`"mu":[1,0]`, `"mu":[1e300,0]`},
		"transition weight":           {"0.5,", "500,"},
		"group states differ":         {`"dim"`, `"no_system":true,"dim"`},
	} {
		wantError(t, parse(t, strings.Replace(stored, edit[0], edit[1], 1)).Validate(), cause)
	}
}

func TestExplain(t *testing.T) {
	c := engine.Conversation{Members: 2, Speakers: []int32{0, 0, 1}, Vectors: []float32{3, 0, 3, 2, 1, 1}, Feedback: []int8{0, 7, 1}}
	// Turn 1 repeats its speaker, so u = (2, 0) and T1's mean is (1, 2).
	for turn, want := range []engine.Explanation{
		{Emission: 0, Group: -2, Member: [2]float64{-2, 2}},
		{Emission: -0.5 - math.Ln2 + 6.5, Group: 8, Member: [2]float64{0, 9}},
		{Emission: -0.5 - math.Ln2 + 1, Group: 2, Member: [2]float64{0, 3}},
	} {
		got, err := engine.Explain(parse(t, stored), c, turn)
		if err != nil || math.Abs(got.Emission-want.Emission) > 1e-12 || got.Group != want.Group || got.Member != want.Member {
			t.Errorf("turn %d: %+v, %v; want %+v", turn, got, err, want)
		}
	}
	_, err := engine.Explain(parse(t, stored), c, 3)
	wantError(t, err, "no turn 4")
}
