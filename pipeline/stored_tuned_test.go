package pipeline

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/workload"
)

// The archive holds a tiny encoder, a model tuned from it, and that run's checkpoint in the middle of tuning.
// The model names its encoder by a relative path, so all of this works in the archive's folder.
const storedTunedPath = "testdata/stored-v2-tuned.zip"

func storedTuningRun(t *testing.T) (Data, TrainOptions) {
	o := DefaultTrainOptions()
	o.Encoder, o.FineTune, o.FineTuneEpochs, o.NoCache, o.Rounds, o.Checkpoint = "./encoder", true, 15, true, 1, "checkpoint"
	return readPlaces(t, must(os.ReadFile("talk.csv"))(t)), o
}

func storedTunedResults(t *testing.T, d *device.Device, m *Model) []float64 {
	data, o := storedTuningRun(t)
	r := analyzeAll(t, d, m, data, AnalyzeOptions{Runtime: o.Runtime})[0]
	return slices.DeleteFunc(slices.Concat(r.Evidence, r.Group, r.Codes[1].Probability, slices.Concat(r.judged.Tuned...)), math.IsNaN)
}

func TestAStoredTunedModelAndItsCheckpointStillOpen(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling is slow")
	}
	path := must(filepath.Abs(storedTunedPath))(t)
	if _, err := os.Stat(path); err != nil && *addStored {
		writeStoredTuned(t, path)
	}
	folder, want := unpackStored(t, path)
	t.Chdir(folder)
	devicetest.Each(t, func(t *testing.T, d *device.Device) {
		if moved := largestDifference(want.Results, storedTunedResults(t, d, must(LoadModel("model.mt"))(t))); len(want.Results) == 0 || !(moved < 1e-4) {
			t.Errorf("the results moved by %g", moved)
		}
	})

	t.Run("tuning goes on", func(t *testing.T) {
		d := devicetest.XLA(t, device.F32)
		data, o := storedTuningRun(t)
		got := train(t, d, data, o)
		if got.ResumedAfter != "step 20 of fine-tuning" {
			t.Errorf("went on after %q", got.ResumedAfter)
		}
		// The checkpoint holds the network alone, whose log-odds come last. The regressions are fitted again.
		results := storedTunedResults(t, d, got.Model)
		byNetwork := len(results) - 60*got.content.Evidence.Targets()
		if moved := largestDifference(want.Results[byNetwork:], results[byNetwork:]); !(moved < 2e-3) {
			t.Errorf("the tuned network's log-odds moved by %g", moved)
		}
	})
}

func writeStoredTuned(t *testing.T, path string) {
	folder, d := t.TempDir(), devicetest.XLA(t, device.F32)
	t.Chdir(folder)
	must(0, workload.BERT{Layers: 1, Hidden: 16, Heads: 2, Words: 10}.Write("encoder"))(t)
	must(0, os.WriteFile("talk.csv", placesTalk(3, 1), 0o600))(t)
	data, o := storedTuningRun(t)
	stopAt(t, d, data, o, "fine-tuning", 20)
	o.Checkpoint = ""
	model := train(t, d, data, o).Model
	model.content.Chosen.Encoder = o.Encoder // Train makes it absolute
	must(0, model.Save("model.mt"))(t)
	packStored(t, path, folder, storedNumbers{Results: storedTunedResults(t, devicetest.CPU(t), model)})
}
