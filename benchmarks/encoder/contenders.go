package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/npy"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
)

var (
	//go:embed encoder_peer.py
	torchScript string
	//go:embed onnx_peer.py
	onnxScript string
)

// A result is what a contender prints, with the vectors that it wrote.
type result struct {
	Seconds float64
	Again   float64   // seconds for a second run, from the cache
	PeakMB  float64   `json:"peak_mb"`
	IDs     [][]int32 // if it tokenized for itself
	vectors []float32
	cpu     time.Duration // of its whole process. It varies less than Seconds on a busy machine
}

func isInt8(contender string) bool { return strings.HasSuffix(contender, "-int8") }

func isAnalysis(contender string) bool { return contender == "analyze" || contender == "analyze-f32" }

// analyze times the program from its start until it has written the report.
func (j job) analyze(ctx context.Context, contender string) (r result, err error) {
	folder, err := os.MkdirTemp(string(j), "analysis")
	if err != nil {
		return r, err
	}
	args := append([]string{"analyze", "--out", filepath.Join(folder, "results")}, pflag.Args()...)
	if _, precision, named := strings.Cut(contender, "-"); named {
		args = append(args, "--encoder-precision", precision)
	}
	for _, seconds := range []*float64{&r.Seconds, &r.Again} {
		command, start := exec.CommandContext(ctx, *program, args...), time.Now()
		command.Env = append(os.Environ(), "MECHTRACE_CACHE="+folder)
		if output, err := command.CombinedOutput(); err != nil {
			return r, fmt.Errorf("%w\n%s", err, output)
		}
		*seconds, r.cpu = time.Since(start).Seconds(), cmp.Or(r.cpu, cpuTime(command))
	}
	return r, nil
}

func cpuTime(c *exec.Cmd) time.Duration {
	return c.ProcessState.UserTime() + c.ProcessState.SystemTime()
}

// measure runs a contender in a process of its own.
func (j job) measure(ctx context.Context, contender string, numbers int) (r result, err error) {
	if isAnalysis(contender) {
		return j.analyze(ctx, contender)
	}
	command, err := j.command(ctx, contender)
	if err != nil {
		return r, err
	}
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		if command.Args[0] == *python {
			err = fmt.Errorf("%w; a peer needs a --python with benchmarks/encoder/requirements.txt installed", err)
		}
		return r, err
	}
	if err := json.Unmarshal(output, &r); err != nil {
		return r, err
	}
	r.cpu = cpuTime(command)
	file, err := npy.Open(j.vectors())
	if err != nil {
		return r, err
	}
	defer file.Close()
	r.vectors = make([]float32, numbers)
	return r, file.ReadRows(r.vectors, 0)
}

func (j job) command(ctx context.Context, contender string) (*exec.Cmd, error) {
	cores := fmt.Sprint(runtime.GOMAXPROCS(0))
	switch contender {
	case "torch":
		return exec.CommandContext(ctx, *python, "-c", torchScript, *name, j.texts(), j.vectors(), device.CPU, cores), nil
	case "onnx", "onnx-int8":
		repo, err := hub.Open(*onnxModel, hub.Options{})
		if err != nil {
			return nil, err
		}
		model, err := repo.File(ctx, map[bool]string{false: "onnx/model.onnx", true: "onnx/model_quantized.onnx"}[isInt8(contender)])
		return exec.CommandContext(ctx, *python, "-c", onnxScript, model.Path, j.ids(), j.vectors(), cores, fmt.Sprint(*onnxTokens)), err
	}
	self, err := os.Executable()
	command := exec.CommandContext(ctx, self, "--child", contender, "--encoder", *name, string(j))
	if strings.Contains(contender, "-avx2") {
		command.Env = append(os.Environ(), "GODEBUG=cpu.avx512f=off")
	}
	return command, err
}

func runChild(ctx context.Context, args []string) error {
	j := job(args[0])
	var texts []string
	data, err := os.ReadFile(j.texts())
	if err = errors.Join(err, json.Unmarshal(data, &texts)); err != nil {
		return err
	}
	cache, err := os.MkdirTemp(string(j), "cache")
	if err != nil {
		return err
	}
	var r result
	if r.vectors, r.Seconds, err = embed(ctx, cache, texts); err != nil {
		return err
	}
	r.PeakMB = peakMB()
	if _, r.Again, err = embed(ctx, cache, texts); err != nil {
		return err
	}
	err = atomicfile.Write(j.vectors(), func(w io.Writer) error {
		matrix, err := npy.NewWriter(w, len(texts), len(r.vectors)/len(texts))
		if err != nil {
			return err
		}
		return errors.Join(matrix.Write(r.vectors), matrix.Close())
	})
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(r))
}

// embed times all that a user waits for: loading, compiling, tokenizing and writing the cache.
func embed(ctx context.Context, cache string, texts []string) (vectors []float32, seconds float64, err error) {
	start := time.Now()
	var options device.Options
	if options.Backend, _, _ = strings.Cut(*inThisChild, "-"); isInt8(*inThisChild) {
		options.EncoderPrecision = device.Int8
	}
	d, err := device.Open(options)
	if err != nil {
		return nil, 0, err
	}
	e, err := encoder.Open(ctx, *name, encoder.Options{Device: d, CacheDir: cache})
	if err != nil {
		return nil, 0, err
	}
	defer e.Close()
	vectors, _, err = e.Embed(ctx, texts)
	return vectors, time.Since(start).Seconds(), err
}

// peakMB is 0 except on Linux.
func peakMB() (mb float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	fmt.Sscan(rest, &mb)
	return mb / 1024
}
