package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A study is one size's input, and all that has been made from it.
type study struct {
	settings
	ctx           context.Context
	folder        string
	read          transcript.Options
	device        *device.Device
	conversations []transcript.Conversation

	answers, rubric, attributes string // files
	items                       int

	made     map[string]any
	cleanups []func()
	aside    time.Duration // spent off the clock
}

func newStudy(ctx context.Context, o settings, size size, folder string, book *transcript.Codebook) *study {
	s := &study{settings: o, ctx: ctx, items: size.items, folder: folder, read: transcript.Options{Codebook: book}, made: map[string]any{}}
	check(os.Setenv("MECHTRACE_CACHE", s.path("cache")))
	if s.data == "" {
		s.data = s.path("lessons")
		size.writeLessons(s.data)
	}
	s.answers, s.rubric = s.path("answers.csv"), s.path("rubric.csv")
	size.writeAnswers(s.answers, s.rubric)
	s.device, s.conversations = must(device.Open(device.Options{Backend: s.backend})), must(s.lessons().Load(ctx))
	attributes := [][]string{{"conversation", "condition", "week"}}
	for i, c := range s.conversations {
		attributes = append(attributes, []string{c.Name, []string{"usual", "new"}[i/6%2], fmt.Sprint(1 + i%6)})
	}
	s.attributes = save(s.path("attributes.csv"), table(attributes))
	s.read.Metadata = must(transcript.LoadMetadata(s.attributes))
	return s
}

func (s *study) path(name string) string { return filepath.Join(s.folder, name) }

func (s *study) lessons() pipeline.Data { return pipeline.Data{Paths: []string{s.data}, Read: s.read} }

func (s *study) turns() (n int) {
	for _, c := range s.conversations {
		n += len(c.Turns)
	}
	return n
}

func (s *study) timeEach(rows []*row) {
	defer func() {
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
	}()
	for _, r := range rows {
		runtime.GC()
		s.aside = 0
		start := time.Now()
		r.run(s)
		seconds := (time.Since(start) - s.aside).Seconds()
		r.seconds = append(r.seconds, seconds)
		fmt.Fprintf(os.Stderr, "%7.2f s  %s, %s\n", seconds, r.feature, r.way)
	}
}

// A step makes something that several features need, once in a study.
type step[T any] struct {
	name string
	make func(*study) T
}

// timed runs the step as a feature of its own, which must come before any that needs it.
func (p step[T]) timed(s *study) { s.made[p.name] = p.make(s) }

// of returns the step's result. If it has not run, it does so off the clock.
func (p step[T]) of(s *study) T {
	if _, made := s.made[p.name]; !made {
		before, start := s.aside, time.Now()
		p.timed(s)
		s.aside = before + time.Since(start)
	}
	return s.made[p.name].(T)
}

func execute(command *exec.Cmd) {
	var messages strings.Builder
	command.Stderr = &messages
	if err := command.Run(); err != nil {
		check(fmt.Errorf("%v: %w\n%s", command, err, &messages))
	}
}

// mechtrace runs a command in the study's backend.
func (s *study) mechtrace(args ...string) {
	execute(exec.CommandContext(s.ctx, s.program, append(args, "--backend", s.backend)...))
}

// onLessons runs analyze or train.
func (s *study) onLessons(args ...string) {
	s.mechtrace(append(args, s.data, "--codebook", s.codebook, "--metadata", s.attributes)...)
}
