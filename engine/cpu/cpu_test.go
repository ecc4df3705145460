package cpu_test

import (
	"testing"

	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/enginetest"
)

func TestConformance(t *testing.T) { enginetest.Run(t, cpu.New(), enginetest.Float64) }

func BenchmarkKernels(b *testing.B) { enginetest.Benchmark(b, cpu.New()) }
