//go:build cudacompile

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/klog/v2"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/xla"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/workload"
)

// A program is the StableHLO that a job gave to XLA.
type program struct{ job, name, text string }

const millionTurns = "engine, a million turns"

// capture runs every job on the CPU plugin, passed off as CUDA's, and reads the programs from GoMLX's log.
func capture(ctx context.Context, folder string) (programs []program, err error) {
	var mutex sync.Mutex
	current, module := "opening cuda", regexp.MustCompile(`(?s)module @(\w+).*`)
	flags := flag.NewFlagSet("klog", flag.PanicOnError)
	klog.InitFlags(flags)
	_ = flags.Set("vmodule", "executable=2")
	klog.SetLoggerWithOptions(klog.Logger{}, klog.WriteKlogBuffer(func(message []byte) {
		mutex.Lock()
		defer mutex.Unlock()
		if found := module.FindStringSubmatch(string(message)); found != nil && !slices.ContainsFunc(programs, func(p program) bool { return p.text == found[0] && p.job == current }) {
			programs = append(programs, program{current, found[1], found[0]})
		}
	}))

	host, err := device.Open(device.Options{Backend: device.XLA})
	if err != nil {
		return nil, err
	}
	standIn, err := graphs.StandIn(graphs.Of(host).Plugin, folder)
	if err != nil {
		return nil, err
	}
	jobs, err := workload.Jobs(folder, "encoder/testdata")
	if err != nil {
		return nil, err
	}
	const inDouble = "engine, f64"
	for _, job := range append(jobs, workload.Job{Name: inDouble, Run: jobs[0].Run}, workload.Job{Name: millionTurns, Run: prepareMillion}) {
		o := device.Options{Plugin: standIn}
		if current = job.Name; current == inDouble {
			o.Precision = device.F64
		}
		d, err := device.Open(o)
		if err == nil {
			_, err = job.Run(ctx, d)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", job.Name, err)
		}
	}
	return programs, nil
}

// prepareMillion compiles a round of a million turns, and runs nothing.
func prepareMillion(ctx context.Context, d *device.Device) ([]float64, error) {
	e, err := xla.New(d)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	batch, err := e.Load(ctx, engine.Frame{Centre: make([]float32, workload.Dim)}, slices.Repeat(workload.Conversations(4), 500))
	if err != nil {
		return nil, err
	}
	batch.Prepare(engine.Plan{Classes: workload.Classes, Coupled: true, Fitting: true})
	return nil, batch.Close()
}

// checkCovered fails for each program in the product's source that no job ran.
func checkCovered(programs []program) (missed error) {
	literal := regexp.MustCompile(`\bProgram\{\s*(?:Name: "(\w+)")?`)
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, found := range literal.FindAllStringSubmatch(string(source), -1) {
			if name := found[1]; name == "" {
				missed = errors.Join(missed, fmt.Errorf("%s: a program does not start with a literal Name", path))
			} else if !slices.ContainsFunc(programs, func(p program) bool { return strings.HasPrefix(p.name+"_", name+"_") }) {
				missed = errors.Join(missed, fmt.Errorf("%s: no job in internal/testing/workload runs the program %s", path, name))
			}
		}
		return err
	})
	return errors.Join(err, missed)
}
