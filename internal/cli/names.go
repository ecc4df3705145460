package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/transcript"
)

const noNameModel = "none"

// FindNames searches the whole study once, under --anonymize, and returns the options that read it without its names.
func (in *InputFlags) FindNames(ctx context.Context, console *Console, read transcript.Options, studies ...[]string) (transcript.Options, error) {
	if !read.Anonymize {
		return read, nil
	}
	var choices []people.Candidate
	if in.names != "" {
		data, err := os.ReadFile(in.names)
		if err == nil {
			choices, err = people.ParseChoices(data)
		}
		if err != nil {
			return read, fmt.Errorf("--names %s: %w", in.names, err)
		}
	}
	if name := cmp.Or(in.nameModel, os.Getenv("MECHTRACE_NAME_MODEL"), ner.Default); name != noNameModel {
		model := ner.New(name, ner.Options{Warn: console.Warn, Progress: console.Progress})
		defer debug.FreeOSMemory() // before the encoder takes its own
		defer model.Close()
		read.NameModel = model
	}
	names, err := transcript.FindNames(ctx, read, studies...)
	if console.EndProgress(); errors.Is(err, ner.ErrUnavailable) {
		err = fmt.Errorf("%w; run once with a connection, or give --name-model a folder that holds it. --name-model none goes on without, and misses people who never speak", err)
	}
	if err != nil {
		return read, err
	}
	names.Candidates = people.Choose(names.Candidates, choices)
	var told sync.Once
	read.Names, read.Replaced = names, func(named []string) {
		switch forgotten, err := encoder.Forget(named); {
		case err != nil:
			told.Do(func() {
				console.Warn(fmt.Sprintf("the cache still has vectors of the text with its names (%v); `mechtrace doctor` shows how to clear it", err))
			})
		case forgotten:
			console.Info("the cache had vectors of the text with its names, so that encoder's were deleted")
		}
	}
	return read, nil
}
