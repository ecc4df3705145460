// Package devicetest runs a test on every backend of this machine.
package devicetest

import (
	"os"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// Missing skips a test that lacks something to run on, or fails it under MECHTRACE_TEST_ALL=1, as in CI.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("MECHTRACE_TEST_ALL") == "1" {
		t.Fatalf("MECHTRACE_TEST_ALL=1 allows no skip: %s", why)
	}
	t.Skip(why)
}

// CPU returns the plain Go backend.
func CPU(t testing.TB) *device.Device {
	t.Helper()
	d, err := device.Open(device.Options{Backend: device.CPU})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// XLA returns XLA on the CPU.
func XLA(t testing.TB, precision string) *device.Device {
	t.Helper()
	d, err := device.Open(device.Options{Backend: device.XLA, Precision: precision})
	if err != nil {
		Missing(t, err.Error())
	}
	return d
}

// GPUGeometry returns XLA on the CPU with a GPU's shapes and calls.
func GPUGeometry(t testing.TB, precision string) *device.Device {
	t.Helper()
	d := XLA(t, precision)
	graphs.UseGPUGeometry(d)
	return d
}

// Each runs f as a subtest on cpu and then as EachXLA does, in f32.
func Each(t *testing.T, f func(*testing.T, *device.Device)) {
	t.Helper()
	t.Run(device.CPU, func(t *testing.T) { f(t, CPU(t)) })
	EachXLA(t, device.F32, f)
}

// EachXLA runs f as a subtest on xla in both geometries, and on cuda where that works.
// MECHTRACE_TEST_CUDA=1 runs cuda alone and fails without it, for a GPU machine with no CPU plugin.
func EachXLA(t *testing.T, precision string, f func(*testing.T, *device.Device)) {
	t.Helper()
	gpu, err := device.Open(device.Options{Backend: device.CUDA, Precision: precision})
	if os.Getenv("MECHTRACE_TEST_CUDA") != "1" {
		t.Run(device.XLA, func(t *testing.T) { f(t, XLA(t, precision)) })
		t.Run("xla-gpu-geometry", func(t *testing.T) { f(t, GPUGeometry(t, precision)) })
	} else if err != nil {
		t.Fatal(err)
	}
	if err == nil {
		t.Run(device.CUDA, func(t *testing.T) { f(t, gpu) })
	}
}

// NeedInt8 is for a test that needs the processor to embed in int8.
func NeedInt8(t testing.TB) {
	t.Helper()
	if kernels.BestInt8() == nil {
		Missing(t, "this processor cannot embed in int8")
	}
}
