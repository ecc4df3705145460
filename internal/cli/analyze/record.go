package analyze

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/digest"
	"github.com/mechtrace/mechtrace/pipeline"
)

// record is run.json: what it takes to repeat a run. Under --anonymize it names no person.
type record struct {
	Version string            `json:"version"`
	Backend string            `json:"backend"`
	Flags   map[string]string `json:"flags"`
	Model   struct {
		Name      string            `json:"name"`
		Digest    string            `json:"sha256"`
		Settings  pipeline.Settings `json:"settings"`
		TrainedOn pipeline.Info     `json:"trained_on"`
	} `json:"model"`
	Inputs []input `json:"inputs"`
	// Method is a paragraph for a paper.
	Method string `json:"method"`

	seen map[string]bool
}

type input struct {
	// Name is a transcript's, as in turns.csv, or the flag that named another file.
	Name   string `json:"name"`
	Digest string `json:"sha256"`
}

var (
	fileFlags = []string{"codebook", "speakers", "names", "metadata", "embeddings", "silence"}
	pathFlags = append([]string{"model", "out", "key", "name-model", "encoder"}, fileFlags...)
)

func (c *command) newRecord(model chosen, backend string) (r *record, err error) {
	r = &record{Version: cli.Version(), Backend: backend, Flags: map[string]string{}, Inputs: []input{}, seen: map[string]bool{}}
	c.flags.Visit(func(flag *pflag.Flag) {
		value, isPath := flag.Value.String(), slices.Contains(pathFlags, flag.Name)
		if slices.Contains(fileFlags, flag.Name) && err == nil {
			err = r.addInput("--"+flag.Name, value)
		}
		if isPath {
			value = filepath.Base(value)
		}
		if c.anonymized && (isPath || slices.Contains([]string{"teacher", "tiers", "sheet", "about", "like"}, flag.Name) || strings.HasSuffix(flag.Name, "-column")) {
			value = "(withheld)"
		}
		r.Flags[flag.Name] = value
	})
	if err != nil {
		return nil, err
	}
	r.Model.Settings, r.Model.TrainedOn = model.Settings(), model.Info()
	if filepath.IsAbs(r.Model.Settings.Encoder) {
		r.Model.Settings.Encoder = filepath.Base(r.Model.Settings.Encoder)
	}
	if r.Model.Name = model.name; model.file != "" {
		r.Model.Digest, err = digestOf(model.file)
		return r, err
	}
	file, err := model.MarshalBinary()
	r.Model.Digest = fmt.Sprintf("%x", sha256.Sum256(file))
	return r, err
}

func (r *record) add(result *pipeline.Result) error {
	c := &result.Conversation
	if r.seen[c.File] || r.Flags["example"] == "true" {
		return nil
	}
	r.seen[c.File] = true
	return r.addInput(c.Source, c.File)
}

func (r *record) addInput(name, path string) error {
	sum, err := digestOf(path)
	if sum != "" {
		r.Inputs = append(r.Inputs, input{name, sum})
	}
	return err
}

// canBeReadTwice is false of a pipe, and of a name that is no file, such as russ.
func canBeReadTwice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func digestOf(path string) (string, error) {
	if !canBeReadTwice(path) {
		return "", nil
	}
	sum, err := digest.File(path)
	return fmt.Sprintf("%x", sum), err
}

func (r *record) write(w io.Writer, method string) error {
	r.Method = method
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
