package judge

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

var lesson = Conversation{
	Speakers: []int{0, 1, 0, 2},
	Texts:    []string{"Why is it cold?", "The ball goes up because it’s 12 more", "", "水だから？"},
	Vectors:  []float32{1, 0, 0, 0, 0, 0, 0, 0.6, 0.8, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, -0.6, 0.8},
}

func versionOne(t *testing.T) *Model {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	var m Model
	if err := json.Unmarshal(data, &m); err != nil {
		t.Fatal(err)
	}
	if err := m.Validate(); err != nil {
		t.Fatal(err)
	}
	return &m
}

func TestVersionOneKeepsItsPredictions(t *testing.T) {
	want := []float64{-5.803897, 2.035043, -0.465641, -4.670897}
	for turn, p := range predict(t, versionOne(t), lesson).Evidence {
		if !near(logit(p), want[turn], 1e-5) {
			t.Errorf("turn %d has log-odds %.6f, want %v", turn, logit(p), want[turn])
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	for want, spoil := range map[string]func(m *Model){
		"version 4":             func(m *Model) { m.Version = 4 },
		"no network":            func(m *Model) { m.Network = nil },
		"classifier has":        func(m *Model) { m.Network.Weights = nil },
		"context term has 0":    func(m *Model) { m.Regression.Context.Weights = nil },
		"vector term holds":     func(m *Model) { m.Regression.Vector.Means[0] = 1e300 },
		"9 wording weights":     func(m *Model) { m.Regression.Wording = m.Regression.Wording[:9] },
		"model holds a number ": func(m *Model) { m.Regression.Threshold = math.NaN() },
	} {
		m := versionOne(t)
		spoil(m)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestContextFeatures(t *testing.T) {
	s := newSetting(&lesson, 1)
	// The turns have 4, 8, 0 and 4 words, and the first and last ask something.
	want := [contextWidth]float64{
		length: math.Log(9), lengthPast6: math.Log(9) - 2, wordShare: 0.5, turnShare: 0.25,
		questionRate: 0.6 / 3, questionShare: 1.0 / 9, questionShareSquared: 1.0 / 81,
		previousLength: math.Log(5), previousAsks: 1,
	}
	features := s.features(1)
	for i, got := range features[:contextWidths[1]] {
		if !near(got, want[i], 1e-12) {
			t.Errorf("feature %d is %v, want %v", i, got, want[i])
		}
	}
}

func TestWordingIgnoresCaseApostrophesAndWhichNumber(t *testing.T) {
	var a, b reader
	a.read("It’s 12, BECAUSE")
	if b.read("its  7 , because"); !slices.Equal(a.buckets, b.buckets) {
		t.Error("two spellings differ")
	}
	if b.read("because 7 , its"); slices.Equal(slices.Sorted(slices.Values(a.buckets)), slices.Sorted(slices.Values(b.buckets))) {
		t.Error("the order of words is lost")
	}
}

func explain(t *testing.T, m *Model, c Conversation, turn int) *Explanation {
	t.Helper()
	e, err := m.Explain(&c, turn, Evidence)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestExplanationAddsUpToThePrediction(t *testing.T) {
	whole, alone := versionOne(t), versionOne(t)
	alone.Regression = nil
	for _, m := range []*Model{whole, alone} {
		for turn, p := range predict(t, m, lesson).Evidence {
			e := explain(t, m, lesson, turn)
			sum := e.Baseline
			for _, term := range e.Terms {
				sum += term.LogOdds
			}
			if !near(sum, logit(p), 1e-6) || !near(sum, e.LogOdds, 1e-12) {
				t.Errorf("turn %d: the terms add up to %v and claim %v, but Predict gives %v", turn, sum, e.LogOdds, logit(p))
			}
			for j, got := range e.Gradient {
				const step = 1.0 / 1024
				moved := lesson
				moved.Vectors = slices.Clone(lesson.Vectors)
				moved.Vectors[turn*sampleDim+j] += step
				if want := (explain(t, m, moved, turn).LogOdds - e.LogOdds) / step; !near(got, want, 0.01) {
					t.Errorf("turn %d: gradient %d is %v, want %v", turn, j, got, want)
				}
			}
		}
	}
	if _, err := whole.Explain(&lesson, 4, Evidence); err == nil {
		t.Error("explained a turn past the end")
	}
}

func TestExplanationNamesTheWord(t *testing.T) {
	m := fit(t, sample(1, 6, 80, byWord), 2, quick).Model
	e := explain(t, m, lesson, 1)
	var top Word
	context := m.Regression.Context
	sum := (1 + m.Regression.Surroundings.Both[itself]) * (-m.Regression.WordingMean + context.part(saysBecause, 0) + context.part(connectives, 0))
	for _, word := range e.Words {
		if sum += word.LogOdds; word.LogOdds > top.LogOdds {
			top = word
		}
	}
	if got := lesson.Texts[1][top.Start:top.End]; got != "because" {
		t.Errorf("the strongest word is %q", got)
	}
	cues := e.Terms[slices.IndexFunc(e.Terms, func(term Term) bool { return term.Key == "explaining" })]
	if term := e.Terms[1]; term.Key != "wording" || !near(sum, term.LogOdds+cues.LogOdds, 1e-9) {
		t.Errorf("the words add up to %v, but the terms are %+v and %+v", sum, term, cues)
	}
}

func TestTermsAreMeasuredFromTheAverageTrainingTurn(t *testing.T) {
	train := sample(2, 2, 60, byRole)
	m, sums := fit(t, train, 2, quick).Model, map[string]float64{}
	for _, c := range train {
		for turn := range c.Speakers {
			for _, term := range explain(t, m, c, turn).Terms {
				sums[term.Key] += term.LogOdds
			}
		}
	}
	for key, sum := range sums {
		if key != "surroundings" && !near(sum, 0, 1e-3) { // which are measured from the held-out log-odds
			t.Errorf("%s sums to %v over the training turns", key, sum)
		}
	}
}
