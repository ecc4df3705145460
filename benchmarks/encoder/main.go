// Command encoder measures how fast turns are embedded, beside sentence-transformers in the
// same run, and checks that the two agree on every token and vector.
//
//	go run ./benchmarks/encoder [--python PYTHON] [--turns N] DATA...
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/files/npy"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/transcript"
)

//go:embed encoder_peer.py
var peerScript string

const leastCosine = 0.9999

var (
	name     = pflag.String("encoder", encoder.Default, "a pretrained encoder")
	backend  = pflag.String("backend", device.XLA, "xla or cuda")
	python   = pflag.String("python", "python3", "a Python with requirements.txt installed; empty leaves the peer out")
	turns    = pflag.Int("turns", 0, "embed a seeded sample of this many turns (default all)")
	cpuTurns = pflag.Int("cpu-turns", 150, "turns for the cpu backend")
)

func main() {
	pflag.Parse()
	if err := run(context.Background(), pflag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, paths []string) error {
	texts, err := readTurns(ctx, paths)
	if err != nil {
		return err
	}
	tokens, err := tokenize(ctx, texts) // which also downloads the model before any clock starts
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "encoder-benchmark")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	fmt.Printf("%s, %d turns, %d cores\n", *name, len(texts), runtime.GOMAXPROCS(0))

	vectors, ours, err := embed(ctx, *backend, *backend, folder, texts)
	if err != nil {
		return err
	}
	fmt.Println("  peak memory:", peakMemory())
	if *python != "" {
		if err := comparePeer(ctx, folder, texts, tokens, vectors, ours); err != nil {
			return err
		}
	}
	if _, _, err := embed(ctx, *backend+", second run", *backend, folder, texts); err != nil {
		return err
	}
	if n := min(*cpuTurns, len(texts)); n > 0 {
		if _, _, err := embed(ctx, "cpu", device.CPU, filepath.Join(folder, "cpu"), texts[:n]); err != nil {
			return err
		}
	}
	return timeBuiltin(ctx, texts)
}

func readTurns(ctx context.Context, paths []string) (texts []string, err error) {
	files, err := transcript.Read(ctx, paths, transcript.Options{})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, conversation := range file.Conversations {
			for _, turn := range conversation.Turns {
				texts = append(texts, turn.Text)
			}
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	if *turns > 0 {
		texts = texts[:min(*turns, len(texts))]
	}
	return texts, nil
}

func tokenize(ctx context.Context, texts []string) ([][]transformer.Token, error) {
	repo, err := hub.Open(*name, hub.Options{})
	if err != nil {
		return nil, err
	}
	model, err := sentence.Open(ctx, repo, func(string) {})
	if err != nil {
		return nil, err
	}
	defer model.Close()
	tokens := make([][]transformer.Token, len(texts))
	for i, text := range texts {
		tokens[i], _ = model.Tokenize(text)
	}
	return tokens, nil
}

// embed times all that a user waits for: loading, compiling, tokenizing and writing the cache.
func embed(ctx context.Context, label, backend, cache string, texts []string) ([]float32, float64, error) {
	start := time.Now()
	d, err := device.Open(device.Options{Backend: backend})
	if err != nil {
		return nil, 0, err
	}
	e, err := encoder.Open(ctx, *name, encoder.Options{Device: d, CacheDir: cache})
	if err != nil {
		return nil, 0, err
	}
	defer e.Close()
	vectors, stats, err := e.Embed(ctx, texts)
	if err != nil {
		return nil, 0, err
	}
	seconds := time.Since(start).Seconds()
	report(label, len(texts), seconds)
	fmt.Printf("  %d embedded, %d cached, %d cut at %d tokens\n", stats.Embedded, stats.Cached, stats.Cut, stats.Limit)
	return vectors, seconds, nil
}

func report(label string, turns int, seconds float64) {
	fmt.Printf("%-24s %6d turns %8.2f s %9.1f turns/s\n", label, turns, seconds, float64(turns)/seconds)
}

func comparePeer(ctx context.Context, folder string, texts []string, tokens [][]transformer.Token, vectors []float32, ours float64) error {
	input, err := json.Marshal(texts)
	if err != nil {
		return err
	}
	textsPath, vectorsPath := filepath.Join(folder, "texts.json"), filepath.Join(folder, "peer.npy")
	if err := os.WriteFile(textsPath, input, 0o600); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, *python, "-c", peerScript, *name, textsPath, vectorsPath, *backend, fmt.Sprint(runtime.GOMAXPROCS(0)))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("the peer failed (%w); install benchmarks/encoder/requirements.txt and name that Python with --python", err)
	}
	var peer struct {
		Seconds float64
		PeakMB  float64 `json:"peak_mb"`
		IDs     [][]int32
	}
	if err := json.Unmarshal(output, &peer); err != nil {
		return err
	}
	report("sentence-transformers", len(texts), peer.Seconds)
	fmt.Printf("  peak memory: %.0f MB\n%s is %.2f times as fast\n", peer.PeakMB, *backend, peer.Seconds/ours)

	file, err := npy.Open(vectorsPath)
	if err != nil {
		return err
	}
	defer file.Close()
	theirs := make([]float32, len(vectors))
	if err := file.ReadRows(theirs, 0); err != nil {
		return err
	}
	return agree(tokens, peer.IDs, vectors, theirs)
}

func agree(tokens [][]transformer.Token, ids [][]int32, ours, theirs []float32) error {
	width, differing, lowest := len(ours)/len(tokens), 0, 1.0
	for i := range tokens {
		if !slices.EqualFunc(tokens[i], ids[i], func(t transformer.Token, id int32) bool { return t.ID == id }) {
			differing++
		}
		var cosine float64
		for j := i * width; j < (i+1)*width; j++ {
			cosine += float64(ours[j]) * float64(theirs[j])
		}
		lowest = min(lowest, cosine)
	}
	fmt.Printf("turns whose token ids differ: %d; lowest cosine: %.7f\n", differing, lowest)
	if differing > 0 || !(lowest >= leastCosine) {
		return fmt.Errorf("the results do not agree with sentence-transformers")
	}
	return nil
}

func timeBuiltin(ctx context.Context, texts []string) error {
	e, err := encoder.Open(ctx, encoder.Builtin, encoder.Options{})
	if err != nil {
		return err
	}
	defer e.Close()
	start := time.Now()
	r, err := e.FitReduction(ctx, texts, 128)
	if err != nil {
		return err
	}
	report("builtin, fitting", len(texts), time.Since(start).Seconds())
	start = time.Now()
	_, _, err = e.Encode(ctx, r, texts)
	report("builtin, encoding", len(texts), time.Since(start).Seconds())
	return err
}

func peakMemory() string {
	status, _ := os.ReadFile("/proc/self/status") // only Linux has it
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB float64
	if _, err := fmt.Sscan(rest, &kB); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%.0f MB", kB/1024)
}
