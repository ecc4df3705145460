package pipeline

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/synthetic"
	"github.com/mechtrace/mechtrace/transcript"
)

var addStored = flag.Bool("add-stored", false, "write the stored files of the current format version, if there are none")

// storedNumbers are what the release that wrote the files computed from them.
type storedNumbers struct {
	Results []float64
	ELBO    []float64
}

const storedTalk = `speaker,text,label
Al,what do we do now?,0
Bo,the sun heats the water,4
Al,okay,0
Cy,so it must turn into vapour,7
Bo,is it lunch yet?,0
Al,the café’s kettle does it too,1
Cy,write that down,0
`

func storedText(t *testing.T) Data {
	read := transcript.Options{Codebook: transcript.Russ()}
	return Data{Conversations: must(transcript.Parse(t.Context(), "talk.csv", []byte(storedTalk), read))(t).Conversations, Read: read}
}

// storedRun is the run whose checkpoint is in the folder.
func storedRun(folder string) (Data, TrainOptions) {
	o := DefaultTrainOptions()
	o.Rounds, o.Checkpoint = 4, filepath.Join(folder, "checkpoint")
	return Data{Paths: []string{filepath.Join(folder, "data")}, Embeddings: filepath.Join(folder, "vectors.npy")}, o
}

func storedResults(t *testing.T, d *device.Device, folder string) []float64 {
	r := analyzeAll(t, d, must(LoadModel(filepath.Join(folder, "model.mt")))(t), storedText(t), AnalyzeOptions{})[0]
	return slices.Concat(r.Evidence, r.Group, r.Signal, r.reasoning)
}

func TestFilesOfEveryVersionStillOpen(t *testing.T) {
	for version := 1; version <= modelFormat.Version; version++ {
		path := fmt.Sprintf("testdata/stored-v%d.zip", version)
		if _, err := os.Stat(path); err != nil && *addStored {
			writeStored(t, path)
		}
		devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
			folder, want := unpackStored(t, path)
			tolerance := map[string]float64{"f64": 1e-6, "f32": 2e-3}[d.Precision()]
			if d := largestDifference(want.Results, storedResults(t, d, folder)); len(want.Results) == 0 || !(d < tolerance) {
				t.Errorf("version %d: the model's results moved by %g", version, d)
			}
			data, o := storedRun(folder)
			got := train(t, devicetest.CPU(t), data, o)
			if d := largestDifference(want.ELBO, got.ELBO); got.ResumedAfter != "round 1" || !(d < 1e-6) {
				t.Errorf("version %d: went on after %q, and the ELBOs moved by %g", version, got.ResumedAfter, d)
			}
		})
	}
}

func writeStored(t *testing.T, path string) {
	folder, d := t.TempDir(), devicetest.CPU(t)
	small := quickOptions(FeedbackClassifier)
	small.Dimensions = 2
	must(0, train(t, d, storedText(t), small).Save(filepath.Join(folder, "model.mt")))(t)
	_, _, err := synthetic.Corpus{Turns: 120, MeanLength: 40, Dim: 4}.Write(folder)
	must(0, err)(t)
	data, o := storedRun(folder)
	stopAt(t, d, data, o, "fitting", 2)
	o.Checkpoint = ""
	packStored(t, path, folder, storedNumbers{Results: storedResults(t, d, folder), ELBO: train(t, d, data, o).ELBO})
}

func unpackStored(t *testing.T, path string) (folder string, numbers storedNumbers) {
	archive, folder := must(zip.OpenReader(path))(t), t.TempDir()
	defer archive.Close()
	must(0, os.CopyFS(folder, archive))(t)
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "numbers.json")))(t), &numbers))(t)
	return folder, numbers
}

func packStored(t *testing.T, path, folder string, numbers storedNumbers) {
	must(0, os.WriteFile(filepath.Join(folder, "numbers.json"), must(json.Marshal(numbers))(t), 0o600))(t)

	file := must(os.Create(path))(t)
	defer file.Close()
	archive := zip.NewWriter(file)
	must(0, archive.AddFS(os.DirFS(folder)))(t)
	must(0, archive.Close())(t)
}

func storedModel(t *testing.T, version int) *Model {
	archive := must(zip.OpenReader(fmt.Sprintf("testdata/stored-v%d.zip", version)))(t)
	defer archive.Close()
	return must(ParseModel(must(fs.ReadFile(archive, "model.mt"))(t)))(t)
}
