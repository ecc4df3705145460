package logistic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/cluster/clustertest"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// madeUp has blocks of the given rows, whose words' frequencies fall as in speech, and problems that each leave out other rows.
func madeUp(width, words, perRow, problems int, rows ...int) Task {
	t := Task{Width: width, SparseWidth: words, Problems: problems, Blocks: len(rows)}
	for _, n := range rows {
		t.Rows += n
	}
	t.Block = func(i int) (*Block, error) {
		r := rand.New(rand.NewPCG(1, uint64(i)))
		b, zipf := &Block{Offsets: zeros(problems, rows[i]), Targets: zeros(problems, rows[i])}, rand.NewZipf(r, 1.1, 2, uint64(max(words, 1)-1))
		for row := range rows[i] {
			b.Dense = append(b.Dense, 5)
			for range width - 1 {
				b.Dense = append(b.Dense, float32(r.NormFloat64()/math.Sqrt(float64(width))))
			}
			for range int(r.ExpFloat64() * float64(perRow)) {
				b.Columns, b.Values = append(b.Columns, uint16(zipf.Uint64())), append(b.Values, 0.3)
			}
			b.Ends = append(b.Ends, int32(len(b.Columns)))
			columns, _ := b.sparse(row)
			for k := range problems {
				b.Offsets[k][row] = float32(r.NormFloat64() - 2)
				logOdds := float64(b.Offsets[k][row] + 3*b.Dense[row*width+1+k%(width-1)])
				if slices.Contains(columns, uint16(k)) {
					logOdds += 2
				}
				if r.Float64() < Sigmoid(logOdds) {
					b.Targets[k][row] = 1
				}
				if row%5 == k%5 {
					b.Targets[k][row] = -1
				}
			}
		}
		return b, nil
	}
	return t
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func openPass(t testing.TB, task *Task, m method) *pass {
	p, _, err := newPass(task, m)
	t.Cleanup(must(p, err)(t).close)
	return p
}

func gradientsAt(t testing.TB, p *pass, weights [][]float32) [][]float32 {
	gradients := zeros(p.Problems, p.features())
	return must(gradients, p.gradients(gradients, weights))(t)
}

// At the optimum each weight is minus its gradient, which the plain method gives in float64.
func wantOptimum(t *testing.T, task Task, weights [][]float32) {
	t.Helper()
	for k, gradient := range gradientsAt(t, openPass(t, &task, plainMethod{Task: &task}), weights) {
		for j, g := range gradient {
			if tolerance := map[bool]float64{true: 0.05, false: 0.01}[j < task.Width]; !(math.Abs(float64(weights[k][j]+g)) < tolerance) {
				t.Fatalf("problem %d: weight %d is %v, and its gradient %v", k, j, weights[k][j], g)
			}
		}
	}
}

func TestEveryBackendReachesTheOptimum(t *testing.T) {
	// The commonest word takes three levels of sums in one block, and fewer in the others.
	tasks := []Task{madeUp(9, 50, 6, 35, 230, 0, 3, 70), madeUp(9, 0, 0, 3, 200, 100), madeUp(3, 0, 0, 1, 600, 9)}
	t.Run("plain", func(t *testing.T) {
		wantOptimum(t, tasks[0], must(solve(t.Context(), &tasks[0], plainMethod{Task: &tasks[0]}))(t))
	})
	devicetest.Each(t, func(t *testing.T, on *device.Device) {
		for _, task := range tasks {
			task.Device = on
			wantOptimum(t, task, must(Solve(t.Context(), task))(t))
		}
	})
}

func TestTheWeightsDependOnNeitherCoresNorRanksNorTheDisk(t *testing.T) {
	check := func(t *testing.T, on *device.Device) {
		for _, task := range []Task{madeUp(4, 40, 5, 3, 700, 300, 20, 500), madeUp(3, 0, 0, 1, 700, 300, 20, 500)} {
			task.Device = on
			want := must(Solve(t.Context(), task))(t)
			was := runtime.GOMAXPROCS(1)
			err := clustertest.Run(3, func(peers cluster.Peers) error {
				mine, first := task, []int{0, 3, 3}[peers.Rank()]
				mine.Peers, mine.Folder, mine.Blocks = peers, t.TempDir(), []int{3, 0, 1}[peers.Rank()]
				mine.Block = func(i int) (*Block, error) { return task.Block(first + i) }
				got, err := Solve(t.Context(), mine)
				if err == nil && !reflect.DeepEqual(got, want) {
					err = fmt.Errorf("rank %d got %v, want %v", peers.Rank(), got, want)
				}
				return err
			})
			if runtime.GOMAXPROCS(was); err != nil {
				t.Error(err)
			}
		}
	}
	t.Run("cpu", func(t *testing.T) { check(t, nil) })
	t.Run("xla", func(t *testing.T) { check(t, devicetest.XLA(t, device.F32)) })
}

func TestRanksMayEachUseAnotherMethod(t *testing.T) {
	task, xla := madeUp(4, 40, 5, 11, 200, 100, 150), devicetest.XLA(t, device.F32)
	var weights [3][][]float32
	err := clustertest.Run(3, func(peers cluster.Peers) (err error) {
		mine, rank := task, peers.Rank()
		mine.Peers, mine.Folder, mine.Blocks, mine.Device = peers, t.TempDir(), 1, []*device.Device{nil, nil, xla}[rank]
		mine.Block = func(int) (*Block, error) { return task.Block(rank) }
		m := fastestMethod(&mine)
		if rank == 0 {
			m = plainMethod{Task: &mine}
		}
		weights[rank], err = solve(t.Context(), &mine, m)
		return err
	})
	if wantOptimum(t, task, must(weights[0], err)(t)); !reflect.DeepEqual(weights[0], weights[2]) {
		t.Error("the ranks differ")
	}
}

func TestThePlainMethodGivesTheSameWeightsFromTheDisk(t *testing.T) {
	task := madeUp(4, 40, 5, 2, 200, 100)
	want := must(solve(t.Context(), &task, plainMethod{Task: &task}))(t)
	task.Folder = t.TempDir()
	if got := must(solve(t.Context(), &task, plainMethod{Task: &task}))(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAStepsTrafficDoesNotGrowWithTheRows(t *testing.T) {
	traffic := func(rows ...int) [3]int64 {
		task := madeUp(4, 20, 3, 40, rows...)
		task.Device = devicetest.GPUGeometry(t, device.F32)
		m := newGraphMethod(&task)
		p := openPass(t, &task, m)
		before := m.run.Usage()
		gradientsAt(t, p, zeros(task.Problems, task.features()))
		after := m.run.Usage()
		return [3]int64{after.Calls - before.Calls, after.BytesTo - before.BytesTo, after.BytesFrom - before.BytesFrom}
	}
	if few, many := traffic(20), traffic(900, 800, 700); few != many || few[0] != 3 {
		t.Errorf("calls and bytes are %v for few rows, and %v for many", few, many)
	}
}

// The sooner end of a large search must leave the loss within a small part of its own noise.
func TestALargeSearchEndsNearTheOptimum(t *testing.T) {
	task := madeUp(4, 2000, 12, 2, 20_000, 20_000)
	quick := must(Solve(t.Context(), task))(t)
	task.Thorough = true
	best := must(Solve(t.Context(), task))(t)
	for k, gradient := range gradientsAt(t, openPass(t, &task, plainMethod{Task: &task}), quick) {
		gap := 0.0 // at least the loss that is left, since it is convex
		for j, g := range gradient {
			gap += float64((g + quick[k][j]) * (quick[k][j] - best[k][j]))
		}
		if !(gap > 0 && gap < 1) {
			t.Errorf("problem %d ends up to %v above the optimum", k, gap)
		}
	}
}

func TestSolveStopsWhenCancelledAndRefusesNaN(t *testing.T) {
	task := madeUp(3, 5, 2, 2, 50)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, task); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	b := must(task.Block(0))(t)
	b.Dense[7], task.Block = float32(math.NaN()), func(int) (*Block, error) { return b, nil }
	if _, err := Solve(t.Context(), task); err == nil {
		t.Error("fitted NaN")
	}
}

func BenchmarkPass(b *testing.B) {
	task := madeUp(156, 50_000, 45, 30, 20_000, 20_000, 20_000, 20_000)
	for _, task.Device = range []*device.Device{devicetest.CPU(b), devicetest.XLA(b, device.F32)} {
		p, weights := openPass(b, &task, fastestMethod(&task)), zeros(task.Problems, task.features())
		gradients := gradientsAt(b, p, weights)
		b.Run(task.Device.Name(), func(b *testing.B) {
			for b.Loop() {
				p.gradients(gradients, weights)
			}
		})
	}
}
