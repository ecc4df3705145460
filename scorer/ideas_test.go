package scorer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

var canRubric = Rubric{
	{"can", "source", "The water comes from vapour in the air."},
	{"can", "cooling", "The cold can cools the air around it."},
	{"can", "change", "The gas condenses into a liquid."},
}

// canPhrases has, for each idea, sentences that hold it and then one that denies it.
var canPhrases = [][]string{
	{"The water comes from the air.", "There is vapour in the air of the room.", "It was moisture in the air all along.", "The water does not come from the air."},
	{"The can cools the air near it.", "Air that touches the metal gets colder.", "The air loses heat to the cold can.", "The can does not cool the air."},
	{"The vapour condenses.", "The gas turns into a liquid.", "Condensation makes the drops.", "The vapour does not condense."},
}

// canAnswers are made up, and say why a cold can gets wet.
func canAnswers(n int, seed uint64) (answers []Answer) {
	random := rand.New(rand.NewPCG(seed, 2))
	others := []string{"The can is wet on the outside.", "I think the can leaks.", "We saw drops on the table.", "The drink was in the fridge.",
		"It happens in summer too.", "The metal is shiny and wet.", "My bottle does the same thing.", "The drops run down the side."}
	for i := range n {
		a := Answer{Item: "can", ID: fmt.Sprint(i), Ideas: map[string]bool{}}
		order := random.Perm(len(others))
		sentences := []string{others[order[0]], others[order[1]]}
		for k, idea := range canRubric {
			draw := random.IntN(7)
			if a.Ideas[idea.Name] = draw < 3; draw < 4 {
				sentences = append(sentences, canPhrases[k][draw])
			}
		}
		random.Shuffle(len(sentences), func(a, b int) { sentences[a], sentences[b] = sentences[b], sentences[a] })
		a.Text = strings.Join(sentences, " ")
		answers = append(answers, a)
	}
	return answers
}

func withMiniLM(t *testing.T) Options {
	o := Options{Device: devicetest.CPU(t), Rubric: canRubric}
	e, err := OpenEncoder(t.Context(), encoder.Default, o)
	if errors.Is(err, hub.ErrOffline) {
		devicetest.Missing(t, err.Error())
	}
	o.Opened = must(e, err)
	t.Cleanup(func() { e.Close() })
	return o
}

func byWording(t *testing.T) Options {
	return Options{Device: devicetest.CPU(t), Rubric: canRubric, Settings: Settings{Encoder: encoder.Builtin, Folds: 4}}
}

func predictText(t *testing.T, m *Model, text string) Prediction {
	return must(m.Predict(t.Context(), []Answer{{Item: "can", Text: text}}))[0]
}

func TestIdeasAreGuessedFromTheRubricAndLearnedFromLabels(t *testing.T) {
	o, answers, unseen := withMiniLM(t), canAnswers(80, 1), canAnswers(80, 2)
	unlabelled := slices.Clone(answers)
	for i := range unlabelled {
		unlabelled[i].Ideas = nil
	}
	var aucs [2][]IdeaAgreement
	for k, from := range [][]Answer{unlabelled, answers} {
		model := must(Fit(t.Context(), from, o))
		predictions := must(model.Predict(t.Context(), unseen))
		aucs[k] = must(model.Evaluate(unseen, predictions))[0].OnIdeas
		p := predictions[0]
		if sum := p.Ideas[0].Probability + p.Ideas[1].Probability + p.Ideas[2].Probability; p.Ideas[0].FirstGuess != (k == 0) || math.Abs(sum-p.Value) > 1e-9 {
			t.Errorf("with labels %v: got %+v", k == 1, p)
		}
	}
	for k, guessed := range aucs[0] {
		if learned := aucs[1][k]; *guessed.AUC < 0.75 || *learned.AUC < max(0.95, *guessed.AUC) {
			t.Errorf("%s: the AUC is %.2f from the rubric and %.2f from labels", guessed.Name, *guessed.AUC, *learned.AUC)
		}
	}
}

// By the rule of succession, twelve of one kind leave 1 in 14 for the other.
func TestAFewLabelsOfOneKindLeaveDoubt(t *testing.T) {
	for _, holds := range []bool{false, true} {
		answers, ticked := canAnswers(60, 1), 0
		var others []Answer
		for i, a := range answers {
			if a.Ideas["source"] == holds && ticked < 12 {
				ticked++
			} else {
				answers[i].Ideas, others = nil, append(others, a)
			}
		}
		mean := 0.0
		for _, p := range must(must(Fit(t.Context(), answers, byWording(t))).Predict(t.Context(), others)) {
			mean += p.Ideas[0].Probability / float64(len(others))
		}
		if doubt := min(mean, 1-mean); doubt < 0.03 || doubt > 0.25 || mean > 0.5 != holds {
			t.Errorf("after 12 labels that say %v, the others' mean probability is %.3f", holds, mean)
		}
	}
}

func TestAnIdeaRestsOnItsSpan(t *testing.T) {
	model := must(Fit(t.Context(), canAnswers(80, 1), withMiniLM(t)))
	var held, right, bySpan, byOthers float64
	for _, a := range canAnswers(20, 3) {
		for k, idea := range predictText(t, model, a.Text).Ideas {
			if !a.Ideas[idea.Name] {
				continue
			}
			span, rest := a.Text[idea.Start:idea.End], strings.Fields(a.Text[:idea.Start]+a.Text[idea.End:])
			if held++; slices.Contains(canPhrases[k][:3], span) {
				right++
			}
			bySpan += idea.Probability - predictText(t, model, strings.Join(rest, " ")).Ideas[k].Probability
			rest = rest[min(len(strings.Fields(span)), len(rest)):]
			byOthers += idea.Probability - predictText(t, model, span+" "+strings.Join(rest, " ")).Ideas[k].Probability
		}
	}
	if right < 0.9*held || bySpan/held < 0.3 || byOthers/held > 0.1 {
		t.Errorf("%g of %g spans are right; deleting them costs %.2f, and as many other words %.2f", right, held, bySpan/held, byOthers/held)
	}
}

func TestADeniedIdeaIsNotHeld(t *testing.T) {
	model := must(Fit(t.Context(), canAnswers(80, 1), withMiniLM(t)))
	for k, pair := range [][2]string{
		{"The water is from the air.", "The water isn't from the air."},
		{"The can is cooling the air.", "The can never cools the air."},
		{"The vapour will condense.", "The vapour won't condense."},
	} {
		const opening = "The can is wet on the outside. "
		said, denied := predictText(t, model, opening+pair[0]).Ideas[k], predictText(t, model, opening+pair[1]).Ideas[k]
		if t.Logf("%s: %.2f, and denied %.2f", said.Name, said.Probability, denied.Probability); denied.Predicted || denied.Probability > said.Probability/2 {
			t.Errorf("%q holds the idea", pair[1])
		}
	}
}

func TestEveryKindMarksAnswersThatItCannotScore(t *testing.T) {
	answers := canAnswers(40, 1)
	for i, a := range answers {
		answers[i] = a.summed([]ItemIdea{{Name: "source"}, {Name: "cooling"}, {Name: "change"}})
		*answers[i].Score++
	}
	for name, o := range map[string]Options{"meaning": withMiniLM(t), "wording": byWording(t), "rnn": tiny(t, RNN), "transformer": tiny(t, Transformer)} {
		model := must(Fit(t.Context(), answers, o))
		for _, text := range []string{"", " \n", "I like pizza.", "I don't know", "...", "asdf jkl", "The French king was weak because his people were hungry."} {
			p := predictText(t, model, text)
			if p.Value != 1 || p.Score != 1 || p.Empty != (strings.TrimSpace(text) == "") || p.OffTopic == p.Empty ||
				slices.ContainsFunc(p.Ideas, func(idea IdeaPrediction) bool { return idea.Probability > 0 }) {
				t.Errorf("%s: %q got %+v", name, text, p)
			}
		}
		if p := predictText(t, model, "vapour air cools condenses liquid gas cold water heat moisture"); !p.WordList {
			t.Errorf("%s: keywords got %+v", name, p)
		}
		for _, text := range []string{"It leaks.", "Humid air is chilled by the can, and so dew forms on the metal."} {
			if p := predictText(t, model, text); p.OffTopic || p.WordList {
				t.Errorf("%s: %q got %+v", name, text, p)
			}
		}
		model.Close()
	}
}

func TestOffTopicGetsNoScoreWhereTheLowestIsForWrongClaims(t *testing.T) {
	answers := canAnswers(20, 1)
	for i, a := range answers {
		if answers[i].Score = new(0.0); a.Ideas["source"] {
			*answers[i].Score = 2
		}
	}
	for _, text := range []string{"whatever", "next question please", "tell me", "zzz", "boring"} {
		answers = append(answers, Answer{Item: "can", Text: text, Score: new(1.0)})
	}
	run := must(CrossValidate(t.Context(), answers, byWording(t))).Items[0]
	if run.NoScore != 5 || run.Evaluation.Model.Answers != 20-run.Repeats || !run.Tested[20].NoScore {
		t.Errorf("%d answers got no score, and %d are counted", run.NoScore, run.Evaluation.Model.Answers)
	}
}

func TestCopiesShareAFoldAndCountOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var answers []Answer
	for _, a := range madeUp(100, 1) {
		a.Score = new(float64(random.IntN(4)))
		for _, text := range []string{a.Text, strings.ToUpper(a.Text), a.Text + " um", a.Text + " too"} {
			a.Text = text
			answers = append(answers, a)
		}
	}
	o := byWording(t)
	o.Rubric = nil
	for _, classes := range []int{0, 4} { // with a copy in every class, both cannot be kept whole
		for i := 0; classes > 0 && i < len(answers); i++ {
			answers[i].Group = fmt.Sprint((i + i/4) % classes)
		}
		if classes > 0 {
			answers = slices.DeleteFunc(answers, func(a Answer) bool { return a.Text == strings.ToUpper(a.Text) || strings.HasSuffix(a.Text, " too") })
		}
		run := must(CrossValidate(t.Context(), answers, o)).Items[0]
		if e := run.Evaluation.Model; e.Answers != 100 || run.Repeats != len(answers)-100 || *e.QWK > 0.25 {
			t.Errorf("%d classes: random scores have a QWK of %.2f on %d answers", classes, *e.QWK, e.Answers)
		}
		folds := map[string]int{}
		for _, tested := range run.Tested {
			key := tested.Group
			if classes == 0 {
				key = tested.ID
			}
			if fold, met := folds[key]; met && fold != tested.Fold {
				t.Fatalf("%d classes: %s is in two folds", classes, key)
			}
			folds[key] = tested.Fold
		}
	}
}

func TestANearCopyWithAnotherScoreStillCounts(t *testing.T) {
	const text = "the positive terminal of the battery and the first bulb are "
	originals, repeats := findRepeats([]Answer{{Text: text + "connected", Score: new(0.0)}, {Text: text + "separated", Score: new(2.0)}, {Text: text + "joined", Score: new(0.0)}, {}, {}})
	if got := fmt.Sprint(originals, repeats); got != "[0 0 0 3 4] [false false true false false]" {
		t.Error(got)
	}
}

func TestTheKindFollowsTheSettings(t *testing.T) {
	for want, all := range map[Kind][]Settings{Meaning: {{}, {Folds: 3, Encoder: "e"}}, RNN: {{Epochs: 1}, {NoTuning: true}, {Vectors: "v"}, {Rates: []float64{1}}}} {
		for _, s := range all {
			if s.ChosenKind() != want {
				t.Errorf("%+v is of the kind %s", s, s.ChosenKind())
			}
		}
	}
	o := tiny(t, RNN)
	o.Rubric = canRubric
	_, err := Fit(t.Context(), canAnswers(9, 1), o)
	wantError(t, err, "--rubric is for --kind meaning")
	_, err = Fit(t.Context(), []Answer{{Item: "pump", Text: "air"}}, byWording(t))
	wantError(t, err, `"can"`, `"pump"`)
}

func TestRubricsAndLabelsAreReadAsPeopleTypeThem(t *testing.T) {
	rubric := must(ReadRubric("r.csv", []byte("Our rubric;;\nItem;Idea;Description\ncan;Cold air;It cools\n;vapour;From the air\npump;vapour;A gas\n")))
	answers := must(Read("a.csv", []byte("item,text,cold_air,Vapour\ncan,a,1,no\ncan,b,,NA\npump,c,?,TRUE\n"), ReadOptions{Rubric: rubric}))
	if got := fmt.Sprint(answers[0].Ideas, answers[1].Ideas, answers[2].Ideas); got != "map[Cold air:true vapour:false] map[] map[vapour:true]" {
		t.Error(got)
	}
	if got := must(ReadRubric("r.csv", []byte("item,question,reference\ncan,Why?,It cools\n"))); !slices.Equal(got, Rubric{{"can", "reference", "It cools"}}) {
		t.Errorf("a reference answer gave %v", got)
	}
	_, err := Read("a.csv", []byte("item,text,vapour\ncan,a,2\n"), ReadOptions{Rubric: rubric})
	wantError(t, err, "row 2", `"vapour" has the label "2"`)
	marked := "item,text,cold air,vapour\n" + strings.Repeat("can,a,1,\ncan,b,,1\n", 3)
	_, err = Read("a.csv", []byte(marked), ReadOptions{Rubric: rubric})
	wantError(t, err, "no 0", "write 0")
	must(Read("a.csv", []byte(marked+"can,c,0,\n"), ReadOptions{Rubric: rubric}))
	for table, want := range map[string]string{
		"idea,points\na,1\n":             "needs the columns",
		"idea,description\n":             "no ideas",
		"idea,description\na,x\nA,y\n":   "two ideas named",
		"idea,description\na,x\nb,\n":    `"b" has no description`,
		"idea,description\n,x\n":         "needs a name",
		"idea,description\nScore,well\n": "cannot be named",
	} {
		_, err := ReadRubric("r.csv", []byte(table))
		wantError(t, err, "r.csv", want)
	}
}

// The file of the kind Meaning names the small BERT of the tests, so that it has vectors and needs no download.
func TestVersion2FilesGiveTheSameScores(t *testing.T) {
	probes := []Answer{{Text: "The gas turns into 2 drops, but the can does not cool the air."}, {Text: "I like pizza."}}
	for _, kind := range []Kind{Meaning, RNN} {
		path := "testdata/" + string(kind) + "-v2"
		if *makeFiles {
			answers, o := canAnswers(14, 1), tiny(t, RNN)
			for i := range answers {
				answers[i].Score = new(float64(len(answers[i].Text) / 50))
			}
			if kind == Meaning {
				o = byWording(t)
				o.Opened = must(OpenEncoder(t.Context(), tinyBERT, o))
			}
			model := must(Fit(t.Context(), answers, o))
			model.settings.Encoder = strings.TrimPrefix(model.settings.Encoder, strings.TrimSuffix(tinyBERT, "tinybert"))
			want := must(json.Marshal(must(model.Predict(t.Context(), probes))))
			if err := errors.Join(model.Save(path+".mt"), os.WriteFile(path+".json", want, 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		var want []Prediction
		if err := json.Unmarshal(must(os.ReadFile(path+".json")), &want); err != nil {
			t.Fatal(err)
		}
		model := must(Load(path+".mt", devicetest.CPU(t)))
		defer model.Close()
		if model.FindEncoder(encoder.Builtin); kind == Meaning {
			_, err := model.Predict(t.Context(), probes)
			wantError(t, err, "not the one that the scorer learned with")
		}
		model.FindEncoder(tinyBERT)
		for i, got := range must(model.Predict(t.Context(), probes)) {
			alike := func(a, b IdeaPrediction) bool {
				return math.Abs(a.Probability-b.Probability) < 1e-4 && a.Start == b.Start && a.End == b.End
			}
			if math.Abs(got.Value-want[i].Value) > 1e-4 || got.OffTopic != want[i].OffTopic || !slices.EqualFunc(got.Ideas, want[i].Ideas, alike) {
				t.Errorf("%s: got %+v, want %+v", kind, got, want[i])
			}
		}
	}
}

func TestDamagedIdeasAreRefused(t *testing.T) {
	for i, damage := range []func(*modelFile){
		func(f *modelFile) { f.Encoder.Dim++ },
		func(f *modelFile) { f.Items[0].Meaning = nil },
		func(f *modelFile) { f.Items[0].Topic = nil },
		func(f *modelFile) { f.Items[0].Ideas = nil },
		func(f *modelFile) { f.Items[0].Meaning.Ideas[1] = nil },
		func(f *modelFile) { f.Items[0].Meaning.Ideas[1].StemWeights = nil },
		func(f *modelFile) { f.Items[0].Meaning.Total.Rises = nil },
	} {
		var file modelFile
		var out bytes.Buffer
		_, _, err := modelFormat.Read(must(os.ReadFile("testdata/meaning-v2.mt")), &file)
		damage(&file)
		if err := errors.Join(err, modelFormat.Write(&out, file, bundle.Arrays{})); err != nil {
			t.Fatal(err)
		}
		if _, err := Decode("x.mt", out.Bytes(), devicetest.CPU(t)); err == nil {
			t.Errorf("damage %d passes", i)
		}
	}
}

func TestWordsWeightsAddUpUnderMeaning(t *testing.T) {
	answers, o := canAnswers(40, 1), withMiniLM(t)
	for _, scored := range []bool{false, true} {
		for i := 0; scored && i < len(answers); i++ {
			answers[i] = answers[i].summed([]ItemIdea{{Name: "change"}})
		}
		probe := Answer{Item: "can", Text: "My bottle does the same thing. The vapour condenses. It happens in summer too."}
		e := must(must(Fit(t.Context(), answers, o)).Explain(t.Context(), []Answer{probe}, ExplainOptions{Method: Integrated, Faithfulness: true}))[0]
		top := slices.MaxFunc(e.Words, func(a, b Word) int { return int(math.Copysign(1, a.Weight-b.Weight)) })
		if word := probe.Text[top.Start:top.End]; !strings.Contains("vapour condenses", word) || math.Abs(e.Completeness.Gap) > 1e-9 || e.Faithfulness.Salient <= e.Faithfulness.Random {
			t.Errorf("scored %v: %q weighs most, with %+v and %+v", scored, word, e.Completeness, e.Faithfulness)
		}
	}
}
