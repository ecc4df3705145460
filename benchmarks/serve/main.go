// Serve measures the serve command over loopback: the time to answer a 500-turn transcript, and how it bears
// many clients. With --retrain it measures instead what labelling in the app and retraining gain.
package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mechtrace/mechtrace/internal/cli"
)

const (
	targetTurns  = 500
	targetMedian = 100 * time.Millisecond
)

func main() { cli.Main("benchmarks/serve", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	flags := cli.NewFlags("benchmarks/serve")
	binary := flags.String("serve", "", "the serve `BINARY` (default: build ./cmd/serve)")
	backend := flags.String("backend", "auto", "serve's --backend")
	model := flags.String("model", "starter", "serve's --model")
	clients := flags.Int("clients", 32, "clients at once in the load test")
	duration := flags.Duration("duration", time.Minute, "of the load test; 0 skips it")
	lessons := flags.String("retrain", "", "a `DIR` of labelled lessons, on which to measure retraining instead")
	codebook := flags.String("codebook", "russ", "of those lessons")
	if err := cli.Parse(console, flags, "Usage: go run ./benchmarks/serve [flags]", args); err != nil {
		return err
	}
	s, err := startServer(ctx, *binary, "--backend", *backend, "--model", *model)
	if err != nil {
		return err
	}
	defer s.stop()
	if *lessons != "" {
		return retraining(ctx, console.Out, s, *lessons, *codebook)
	}
	texts, err := exampleTexts()
	if err != nil {
		return err
	}
	err = latency(console, s, texts)
	if *duration > 0 {
		err = cmp.Or(load(ctx, console, s, texts, *clients, *duration), err)
	}
	return err
}

func quantile(times []time.Duration, q float64) time.Duration {
	slices.Sort(times)
	return times[int(q*float64(len(times)-1))].Round(100 * time.Microsecond)
}

func latency(console *cli.Console, s *server, texts []string) error {
	series := func(name string, n int, shape func(i int) (turns, speakers int)) (median time.Duration, err error) {
		var times []time.Duration
		for i := range n {
			turns, speakers := shape(i)
			body := lessonUpload(texts, 37*i, turns, speakers)
			start := time.Now()
			if err := s.call(http.MethodPost, "analyze", body, nil); err != nil {
				return 0, err
			}
			times = append(times, time.Since(start))
		}
		fmt.Fprintf(console.Out, "%-52s median %8v   95%% %8v   most %8v\n", name, quantile(times, 0.5), quantile(times, 0.95), quantile(times, 1))
		return quantile(times, 0.5), nil
	}
	usual := func(int) (int, int) { return targetTurns, 4 }
	_, first := series("the first request", 1, usual)
	_, warming := series("warming: 40 requests of 500 turns, 4 speakers", 40, usual)
	median, warm := series("warm: the same 40 again", 40, usual)
	_, varied := series("40 new shapes: 401 to 596 turns, 2 to 25 speakers", 40, func(i int) (int, int) { return 401 + 5*i, 2 + 7*i%24 })
	if err := cmp.Or(first, warming, warm, varied); err != nil {
		return err
	}
	if median >= targetMedian {
		return fmt.Errorf("the warm median is %v, and the target is under %v", median, targetMedian)
	}
	return nil
}

// load has clients analyse files of any length, and read and label stored ones, while the server's memory is watched.
func load(ctx context.Context, console *cli.Console, s *server, texts []string, clients int, duration time.Duration) error {
	if err := s.call(http.MethodPost, "conversations", lessonUpload(texts, 0, targetTurns, 4), nil); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	var (
		mu       sync.Mutex
		times    []time.Duration
		failures []error
		group    sync.WaitGroup
	)
	for client := range clients {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for ctx.Err() == nil {
				method, route, body := nextRequest(random, texts)
				start := time.Now()
				err := s.call(method, route, body, nil)
				mu.Lock()
				if times = append(times, time.Since(start)); err != nil {
					failures = append(failures, err)
				}
				mu.Unlock()
			}
		})
	}
	peaks, err := s.watchMemory(duration, 6)
	group.Wait()
	if err != nil {
		return err
	}
	fmt.Fprintf(console.Out, "%d clients for %v: %d requests, %d failed; median %v, 95%% %v\n",
		clients, duration, len(times), len(failures), quantile(times, 0.5), quantile(times, 0.95))
	fmt.Fprintf(console.Out, "peak resident memory in each sixth of the run, MB: %.0f\n", peaks)
	if len(failures) > 0 {
		return failures[0]
	}
	// The first third is for caches and compiled graphs to fill.
	if middle, last := max(peaks[2], peaks[3]), max(peaks[4], peaks[5]); last > 1.1*middle {
		return fmt.Errorf("memory grew from %.0f to %.0f MB between the middle and the last third", middle, last)
	}
	return nil
}

func nextRequest(random *rand.Rand, texts []string) (method, route string, body payload) {
	turn := fmt.Sprint("conversations/1/turns/", 1+random.IntN(targetTurns))
	switch random.IntN(8) {
	case 0:
		return http.MethodGet, "conversations/1", payload{}
	case 1:
		return http.MethodGet, turn + "/explanation", payload{}
	case 2:
		return http.MethodPut, turn + "/label", jsonBody(`{"label": %d}`, random.IntN(2))
	case 3:
		return http.MethodGet, "queue", payload{}
	}
	return http.MethodPost, "analyze", lessonUpload(texts, random.IntN(len(texts)), 100+random.IntN(801), 2+random.IntN(7))
}
