package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/cluster/clustertest"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
)

// littleMemory holds two or three of madeUp's conversations.
const littleMemory = 200_000

func TestStreamingGivesTheResultsOfMemory(t *testing.T) {
	data := madeUp(t, 1500, 1)
	check := func(t *testing.T, d *device.Device) {
		o := quickOptions(FeedbackClassifier)
		want := train(t, d, data, o)
		o.Memory = littleMemory
		wantSameFit(t, train(t, d, data, o), want, 1e-9)

		whole := analyzeAll(t, d, want.Model, data, AnalyzeOptions{})
		for i, r := range analyzeAll(t, d, want.Model, data, AnalyzeOptions{Runtime: o.Runtime}) {
			if d := max(largestDifference(r.reasoning, whole[i].reasoning), largestDifference(r.Signal, whole[i].Signal)); !(d < 1e-9) {
				t.Errorf("%s differs by %g", r.Conversation.Name, d)
			}
		}
	}
	t.Run("cpu", func(t *testing.T) { check(t, devicetest.CPU(t)) })
	if !testing.Short() {
		devicetest.EachXLA(t, device.F64, check)
	}
}

func TestShardsKeepWithinTheMemory(t *testing.T) {
	outlines := slices.Repeat([]outline{{Turns: 50, Members: 2}, {Turns: 150, Members: 6}, {Turns: 100, Members: 4}}, 5)
	c := must(newCorpus(outlines, engine.Structure{Dim: 8}, littleMemory, 0, 1))(t)
	if c.Shards() < 3 || c.resident != nil {
		t.Fatalf("%d shards, with %d values resident", c.Shards(), len(c.resident))
	}
	for i := range c.Shards() {
		used := int64(c.turns()) * standingBytes
		for _, o := range outlines[c.cuts[i]:c.cuts[i+1]] {
			used += workingBytes(o.Turns, o.Members, engine.Structure{Dim: 8})
		}
		if used > littleMemory {
			t.Errorf("shard %d takes %d bytes", i, used)
		}
	}
	if wide := must(newCorpus(outlines, engine.Structure{Dim: 8}, littleMemory, 0, 4))(t); wide.Shards() <= c.Shards() {
		t.Errorf("a GPU gets %d shards, and a CPU %d", wide.Shards(), c.Shards())
	}
	_, err := newCorpus(outlines, engine.Structure{Dim: 8}, 50_000, 0, 1)
	wantError(t, err, "--memory is too small")
	_, err = newCorpus(slices.Repeat([]outline{{Turns: 400, Members: 4}}, 25_000), engine.Structure{Dim: 128}, 232<<20, 0, 1)
	wantError(t, err, "MiB is enough")
}

func TestWorkThatCannotKeepToTheMemoryIsRefusedWithWhatIsEnough(t *testing.T) {
	enough := func(err error) int64 {
		t.Helper()
		found := regexp.MustCompile(`; (\d+)MiB is enough`).FindStringSubmatch(fmt.Sprint(err))
		if found == nil {
			t.Fatalf("got %v", err)
		}
		mib := must(strconv.ParseInt(found[1], 10, 64))(t)
		wantError(t, err, fmt.Sprintf("%dMiB is enough", mib+setting.ProgramBytes>>20))
		return mib << 20
	}
	data, o := madeUp(t, 300, 1), AnalyzeOptions{Runtime: Runtime{Memory: 1000}}
	model := train(t, devicetest.CPU(t), data, quickOptions(FeedbackClassifier)).Model
	analyzer := must(NewAnalyzer(t.Context(), devicetest.CPU(t), model, o))(t)
	defer analyzer.Close()
	crowded := must(data.Load(t.Context()))(t)[0]
	crowded.Speakers, crowded.Members = slices.Repeat(crowded.Speakers, 8000), slices.Repeat(crowded.Members, 8000)
	data = Data{Conversations: []transcript.Conversation{crowded}}
	o.Memory = enough(analyzer.Each(t.Context(), data, func(*Result) error { return nil }))
	analyzeAll(t, devicetest.CPU(t), model, data, o)

	for _, lessons := range []int{30, 300, 3000} {
		large := &trainer{outlines: slices.Repeat([]outline{{Turns: 1000, Members: 4, Coded: true}}, lessons), end: lessons, codebook: model.Codebook()}
		large.Settings, large.Memory = DefaultSettings(), 1<<20
		s := engine.Structure{Dim: 256, SoftFeedback: true}
		_, err := newCorpus(large.outlines, s, large.Memory, large.leastMemory(s.Dim), 1)
		large.Memory = enough(err)
		large.corpus = must(newCorpus(large.outlines, s, large.Memory, large.leastMemory(s.Dim), 1))(t)
		if throughout, forEachPart := large.judgeBytes(s.Dim); throughout+forEachPart+4*int64(len(large.corpus.resident)) > large.Memory {
			t.Errorf("with %d lessons, the judge does not fit in what is said to be enough", lessons)
		}
	}
}

func trainOnRanks(t *testing.T, ranks int, data Data, o TrainOptions) (result trained, err error) {
	d := devicetest.CPU(t)
	err = clustertest.Run(ranks, func(peers cluster.Peers) error {
		o := o
		o.Peers = peers
		model, report, err := Train(t.Context(), d, data, o)
		if peers.Rank() == 0 {
			result = trained{model, report}
		}
		return err
	})
	return result, err
}

func TestRanksGiveTheResultsOfOneProcess(t *testing.T) {
	text := must(Example())(t)
	text.Conversations = text.Conversations[:3]
	kmeans := quickOptions(FeedbackNone)
	kmeans.Init, kmeans.Rounds = InitKMeans, 1
	for name, c := range map[string]struct {
		data  Data
		o     TrainOptions
		ranks int
	}{
		"classifier":                    {madeUp(t, 1000, 2), quickOptions(FeedbackClassifier), 3},
		"k-means":                       {madeUp(t, 600, 3), kmeans, 2},
		"more ranks than conversations": {madeUp(t, 160, 4), quickOptions(FeedbackHuman), 5},
		"one reduction":                 {text, smallOptions(FeedbackHuman), 2},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := must(trainOnRanks(t, c.ranks, c.data, c.o))(t), train(t, devicetest.CPU(t), c.data, c.o)
			wantSameFit(t, got, want, 1e-9)
			if !reflect.DeepEqual(got.content.Evidence, want.content.Evidence) || !reflect.DeepEqual(got.content.Reduction, want.content.Reduction) {
				t.Error("the classifier or the reduction differs")
			}
		})
	}
}

func TestSharesAreBalancedByTurns(t *testing.T) {
	outlines := append([]outline{{Turns: 900}}, slices.Repeat([]outline{{Turns: 100}}, 18)...)
	next := 0
	for rank := range 3 {
		first, end := shareOf(outlines, rank, 3)
		if turns, _ := totals(outlines[first:end]); first != next || turns != 900 {
			t.Errorf("rank %d has conversations %d to %d, with %d turns", rank, first, end, turns)
		}
		next = end
	}
}

// The judge's parts straddle the ranks' shares, and one rank owns none.
func TestEveryRankAndTheDiskGiveTheOneJudge(t *testing.T) {
	data, o := madeUp(t, 2*judge.PartTurns+3000, 2), quickOptions(FeedbackClassifier)
	want := train(t, devicetest.CPU(t), data, o)
	o.Memory = 64 << 20
	got := must(trainOnRanks(t, 4, data, o))(t)
	if wantSameFit(t, got, want, 1e-9); !reflect.DeepEqual(got.content.Evidence, want.content.Evidence) {
		t.Error("the classifier differs")
	}
}

// stopAt interrupts a run when a stage has made that much progress.
func stopAt(t *testing.T, d *device.Device, data Data, o TrainOptions, stage string, done int) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	o.Progress = func(now string, steps, _ int) {
		if now == stage && steps >= done {
			stop()
		}
	}
	if _, _, err := Train(ctx, d, data, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("stopping at %s gave %v", stage, err)
	}
}

func TestAStoppedRunGoesOnToTheSameModel(t *testing.T) {
	data := madeUp(t, 1000, 5)
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		o := quickOptions(FeedbackClassifier)
		o.Memory = littleMemory
		want := train(t, d, data, o)
		o.Checkpoint = t.TempDir()
		stopAt(t, d, data, o, "embedding", 300)
		stopAt(t, d, data, o, "classifying", 2)
		stopAt(t, d, data, o, "fitting", 2)
		got := train(t, d, data, o)
		if !slices.Equal(got.ELBO, want.ELBO) || got.ResumedAfter != "round 1" || got.Classifier != nil {
			t.Errorf("went on after %q to %v, want %v", got.ResumedAfter, got.ELBO, want.ELBO)
		}
		wantSameFile(t, got.Model, want.Model)
	})
}

func TestRanksGoOnFromTheRoundThatAllSaved(t *testing.T) {
	data, o := madeUp(t, 600, 6), quickOptions(FeedbackHuman)
	o.Checkpoint = t.TempDir()
	want := must(trainOnRanks(t, 2, data, o))(t)
	if err := os.Remove(filepath.Join(o.Checkpoint, "rank-1", roundName(5)+".mtc")); err != nil {
		t.Fatal(err)
	}
	got := must(trainOnRanks(t, 2, data, o))(t)
	if got.ResumedAfter != "round 3" {
		t.Errorf("went on after %q", got.ResumedAfter)
	}
	wantSameFile(t, got.Model, want.Model)
	_, err := trainOnRanks(t, 3, data, o)
	wantError(t, err, "the number of ranks was 2 and is now 3")
}

func TestACheckpointOfAnotherRunIsRefused(t *testing.T) {
	data, o := madeUp(t, 300, 7), quickOptions(FeedbackHuman)
	o.Checkpoint = t.TempDir()
	want := train(t, devicetest.CPU(t), data, o)

	other := madeUp(t, 300, 8)
	wantError(t, trainError(t, other, o), "the data was 300 turns")
	other.Paths = data.Paths
	wantError(t, trainError(t, other, o), "--embeddings was a file with digest")

	// Every setting counts, those to come as well. The encoder is known by its fingerprint.
	changes := map[string]any{"Feedback": FeedbackNone, "Init": InitKMeans, "Keep": KeepLast, "ClassifierRecipe": "published",
		"NoSystem": true, "Published": true, "Rounds": 5, "Seed": uint64(1), "ClassifierShare": 1.0,
		"FineTune": true, "FineTuneEpochs": 3, "Dimensions": 8, "FeedbackStrength": 2.0, "Stickiness": 2.0}
	factsOf := func(o TrainOptions) map[string]string {
		return must((&trainer{TrainOptions: o, peers: cluster.Alone{}, codebook: want.Codebook()}).facts())(t)
	}
	for field := range reflect.TypeFor[Settings]().Fields() {
		if changed := o; field.Name != "Encoder" {
			reflect.ValueOf(&changed.Settings).Elem().FieldByName(field.Name).Set(reflect.ValueOf(changes[field.Name]))
			if maps.Equal(factsOf(changed), factsOf(o)) {
				t.Errorf("a checkpoint would not notice a change of %s", field.Name)
			}
		}
	}
	changed := o
	changed.Rounds = 5
	wantError(t, trainError(t, data, changed), "--rounds was 4 and is now 5")
	wantSameFile(t, train(t, devicetest.CPU(t), data, o).Model, want.Model)
}

func TestDataThatChangesUnderARunIsNoticed(t *testing.T) {
	data, o := madeUp(t, 300, 9), quickOptions(FeedbackClassifier)
	o.Memory = littleMemory
	o.Progress = func(stage string, _, _ int) {
		if stage == "training the classifier" {
			os.WriteFile(filepath.Join(data.Paths[0], "part-00000.csv"), []byte("speaker,text\na,b\n"), 0o600)
		}
	}
	wantError(t, trainError(t, data, o), "part-00000.csv changed")
}
