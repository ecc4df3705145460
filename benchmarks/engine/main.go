// Command engine times one fit of a corpus that engine_corpus.py wrote,
// and prints the result as JSON. The time includes compiling and moving data.
package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/engine/cpu"
	"github.com/mechtrace/mechtrace/engine/xla"
)

var (
	backend    = flag.String("backend", device.CPU, "cuda, xla or cpu")
	precision  = flag.String("precision", device.F32, "of XLA's matrix products")
	shardTurns = flag.Int("shard-turns", 0, "stream shards of about this many turns; 0 keeps all resident")
	soft       = flag.Bool("soft", false, "fit the default model, with soft feedback, in place of the published one")
	again      = flag.Bool("again", false, "fit a second time, with all compiled")
	list       = flag.Bool("list", false, "print the backends that work here, and stop")
)

type result struct {
	Seconds float64 `json:"seconds"`
	// Warm is the time of all rounds, had the first taken as long as the rest.
	Warm   float64            `json:"warm_seconds"`
	ELBO   float64            `json:"elbo"`
	Phases map[string]float64 `json:"phases"`
	// Round is what the last round but one asked of the device.
	Round device.Usage `json:"round"`
	Again *result      `json:"again,omitempty"`
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "engine benchmark:", err)
		os.Exit(1)
	}
}

func run() error {
	if *list {
		for _, status := range device.Survey(device.Options{}) {
			if status.Device != nil {
				fmt.Println(status.Backend)
			}
		}
		return nil
	}
	if flag.NArg() != 1 {
		return errors.New("give the corpus's folder")
	}
	conversations, structure, err := readCorpus(flag.Arg(0))
	if err != nil {
		return err
	}
	e, err := openEngine()
	if err != nil {
		return err
	}
	defer e.Close()
	source := cut(conversations, *shardTurns)
	r, err := timeFit(e, source, structure)
	if err == nil && *again {
		r.Again, err = timeFit(e, source, structure)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

func openEngine() (engine.Engine, error) {
	d, err := device.Open(device.Options{Backend: *backend, Precision: *precision})
	if err != nil {
		return nil, err
	}
	if d.Name() == device.CPU {
		return cpu.New(), nil
	}
	return xla.New(d)
}

func timeFit(e engine.Engine, source engine.Source, structure engine.Structure) (*result, error) {
	var ends []time.Time
	used := make([]device.Usage, engine.DefaultRounds+1)
	options := engine.Options{Rounds: engine.DefaultRounds, Progress: func(done, _ int) {
		ends = append(ends, time.Now())
		if counted, ok := e.(interface{ Usage() device.Usage }); ok {
			used[done-1] = counted.Usage()
		}
	}}
	calls, start := phases{}, time.Now()
	fitted, err := engine.Fit(context.Background(), timedEngine{e, calls}, source, structure, options)
	if err != nil {
		return nil, err
	}
	seconds, last := time.Since(start).Seconds(), len(ends)-1
	before, after := used[last-2], used[last-1]
	return &result{
		Seconds: seconds,
		Phases:  calls.split(seconds),
		Warm:    ends[last].Sub(ends[0]).Seconds() * float64(last+1) / float64(last),
		ELBO:    fitted.ELBO[last],
		Round: device.Usage{
			Compiles: after.Compiles - before.Compiles, Calls: after.Calls - before.Calls,
			BytesTo: after.BytesTo - before.BytesTo, BytesFrom: after.BytesFrom - before.BytesFrom,
		},
	}, nil
}

type shards [][]engine.Conversation

func (s shards) Shards() int { return len(s) }

func (s shards) Shard(_ context.Context, i int) ([]engine.Conversation, error) { return s[i], nil }

func cut(conversations []engine.Conversation, limit int) shards {
	out, turns := shards{nil}, 0
	for _, c := range conversations {
		if limit > 0 && turns >= limit {
			out, turns = append(out, nil), 0
		}
		out[len(out)-1], turns = append(out[len(out)-1], c), turns+len(c.Speakers)
	}
	return out
}

func readCorpus(folder string) (conversations []engine.Conversation, structure engine.Structure, err error) {
	var index struct {
		Dim, Classes, Members int
		Lengths               []int
	}
	text, err := os.ReadFile(filepath.Join(folder, "index.json"))
	if err != nil {
		return nil, structure, err
	}
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, structure, err
	}
	turns := 0
	for _, n := range index.Lengths {
		turns += n
	}
	vectors, speakers, labels := make([]float32, turns*index.Dim), make([]int32, turns), make([]int8, turns)
	if err := errors.Join(readRaw(folder, "vectors", vectors), readRaw(folder, "speakers", speakers), readRaw(folder, "labels", labels)); err != nil {
		return nil, structure, err
	}
	for _, n := range index.Lengths {
		conversations = append(conversations, engine.Conversation{
			Members: index.Members, Speakers: speakers[:n], Vectors: vectors[:n*index.Dim], Labels: labels[:n], Feedback: labels[:n],
		})
		for _, label := range labels[:n] {
			c := &conversations[len(conversations)-1]
			c.Soft = append(c.Soft, 0.05+0.6*float64(min(label, 1)))
		}
		speakers, vectors, labels = speakers[n:], vectors[n*index.Dim:], labels[n:]
	}
	return conversations, engine.Structure{Dim: index.Dim, Classes: index.Classes, SoftFeedback: *soft}, nil
}

// readRaw reads straight into dst, so that no second copy counts toward peak memory.
func readRaw[T float32 | int32 | int8](folder, name string, dst []T) error {
	file, err := os.Open(filepath.Join(folder, name+".bin"))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.ReadFull(file, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), len(dst)*binary.Size(dst[0])))
	return err
}
