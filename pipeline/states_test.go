package pipeline

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
)

// lesson has a teacher at every other turn. Bo reasons from turn 41 to 79, and Cy first speaks at turn 101.
func lesson(t *testing.T) Data {
	text := "speaker,text\n"
	for turn := range 80 {
		student := []string{"Al,Okay.", "Bo,I got four."}[turn%2]
		if turn >= 20 && turn < 40 && turn%4 != 0 {
			student = `Bo,"It sinks because the salt makes the water heavier, so if you add more then it would push the egg up."`
		} else if turn >= 50 && turn%3 == 2 {
			student = "Cy,Is it lunch?"
		}
		text += "Teacher,Tell me more because I want to know why it happens.\n" + student + "\n"
	}
	return Data{Conversations: must(transcript.Parse(t.Context(), "egg.csv", []byte(text), transcript.Options{}))(t).Conversations}
}

func TestAnEpisodeIsFoundAndOnlyThoseWhoSpokeReason(t *testing.T) {
	const teacher, bo, cy = 0, 2, 3
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		r := analyzeAll(t, d, must(Reasons())(t), lesson(t), AnalyzeOptions{})[0]
		episodes := r.Episodes()
		if len(episodes) != 1 || episodes[0].First < 37 || episodes[0].First > 45 || episodes[0].Last < 78 || episodes[0].Last > 86 || episodes[0].Students[0] != bo {
			t.Fatalf("the episodes are %+v", episodes)
		}
		likeliest, drawn := must(r.MostLikely())(t), must(r.Sample(rand.New(rand.NewPCG(1, 0))))(t)
		for turn := range r.Conversation.Turns {
			if r.Reasoning(turn, teacher) != 0 || turn < 101 && r.Reasoning(turn, cy) != 0 || turn%2 == 0 && drawn.Members[teacher][turn] != engine.T0 {
				t.Fatalf("turn %d: the teacher reasons, or Cy does before speaking", turn)
			}
		}
		if elbo := must(r.ELBO())(t); likeliest.Group[60] != 1 || likeliest.Group[120] != 0 || likeliest.Members[bo][43] != engine.T1 || elbo[60] != 0 || floats.Sum(elbo) <= 0 {
			t.Errorf("the likeliest group path is %v, and the ELBO %v", likeliest.Group, elbo)
		}
	})
}

func TestATeacherAloneHasNoEpisode(t *testing.T) {
	data := lesson(t)
	data.Conversations[0].Turns = data.Conversations[0].Turns[:1]
	r := analyzeAll(t, devicetest.CPU(t), must(BuiltinStarter())(t), data, AnalyzeOptions{})[0]
	if paths := must(r.MostLikely())(t); r.Group[0] != 0 || r.Episodes() != nil || paths.Members[0][0] != engine.T0 || must(r.ELBO())(t)[0] != 0 {
		t.Errorf("the group has %v, and the paths are %v", r.Group, paths)
	}
}

func TestCuttingATranscriptChangesNoCausalFigure(t *testing.T) {
	d, example := devicetest.CPU(t), must(Example())(t)
	example.Conversations = example.Conversations[:3]
	published := smallOptions(FeedbackClassifier)
	published.Published = true
	for name, model := range map[string]*Model{"starter": must(BuiltinStarter())(t), "published": train(t, d, example, published).Model, "version 1": storedModel(t, 1)} {
		whole := example.Conversations[0]
		data := Data{Conversations: []transcript.Conversation{whole}}
		for _, turns := range []int{1, 3, 25} {
			cut := whole
			cut.Turns = whole.Turns[:turns]
			speakers := 1 + slices.MaxFunc(cut.Turns, func(a, b transcript.Turn) int { return a.Speaker - b.Speaker }).Speaker
			cut.Speakers, cut.Members = whole.Speakers[:speakers], whole.Members[:speakers]
			data.Conversations = append(data.Conversations, cut)
		}
		results := analyzeAll(t, d, model, data, AnalyzeOptions{Causal: true, Rank: RankGroup})
		for _, cut := range results[1:] {
			for turn := range cut.Conversation.Turns {
				figures := func(r *Result) []float64 {
					return []float64{r.Evidence[turn], r.Group[turn], r.Signal[turn], r.Reasoning(turn, 0), float64(r.Predicted[turn])}
				}
				if got, want := figures(cut), figures(results[0]); !reflect.DeepEqual(got, want) {
					t.Fatalf("%s, turn %d of %d: %v, and in the whole %v", name, turn, len(cut.Group), got, want)
				}
			}
		}
	}
}

func TestSuppliedFeedbackIsChecked(t *testing.T) {
	data, o := lesson(t), quickOptions(FeedbackGiven)
	wantError(t, trainError(t, data, o), "go together")
	data.Feedback = func(transcript.Conversation) ([]float64, error) { return []float64{1}, nil }
	wantError(t, trainError(t, data, o), "1 probabilities for 160 turns")
	data.Feedback = func(transcript.Conversation) ([]float64, error) { return slices.Repeat([]float64{2}, 160), nil }
	wantError(t, trainError(t, data, o), "turn 2 the probability 2")
	data.Feedback = func(transcript.Conversation) ([]float64, error) { return slices.Repeat([]float64{0.25}, 160), nil }
	model := must(ParseModel(must(train(t, devicetest.CPU(t), data, o).MarshalBinary())(t)))(t)
	if model.Parameters().Soft.Base = 0; model.Parameters().Soft.Base != 0.25 {
		t.Errorf("the base rate is %v", model.Parameters().Soft.Base)
	}
}

func TestTheModelOfReasonsShowsBecauseAsPointingToThem(t *testing.T) {
	a := must(NewAnalyzer(t.Context(), devicetest.CPU(t), must(Reasons())(t), AnalyzeOptions{}))(t)
	defer a.Close()
	r := must(a.Analyze(t.Context(), lesson(t).Conversations))(t)[0]
	strongest := slices.MaxFunc(must(a.Explain(t.Context(), r, 43))(t).Words, func(a, b Word) int { return cmp.Compare(a.LogOdds, b.LogOdds) })
	if word := r.Conversation.Turns[43].Text[strongest.Start:strongest.End]; word != "because" {
		t.Errorf("the strongest word is %q", word)
	}
}
