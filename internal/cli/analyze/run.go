// Package analyze is the analyze command.
package analyze

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Run is a [cli.Command].
func Run(ctx context.Context, console *cli.Console, args []string) error {
	c, err := parse(console, args)
	if err != nil {
		return err
	}
	data, err := c.data()
	if err != nil {
		return err
	}
	var model *pipeline.Model
	if c.model != "" {
		if model, err = pipeline.LoadModel(c.model); err != nil {
			return err
		}
	} else if !c.preview && !c.agreement && c.embed == "" {
		if model, err = c.starter(); err != nil {
			return err
		}
	}
	if model != nil {
		if data.Read.KeepRows && !model.KeepRows() {
			return fmt.Errorf("this model was trained on merged rows, and reads them so; leave out --keep-rows, or train with it")
		}
		data.Read.Codebook, data.Read.KeepRows = cmp.Or(data.Read.Codebook, model.Codebook()), model.KeepRows()
	}
	data.Read.Codebook = cmp.Or(data.Read.Codebook, transcript.Russ())
	cli.LimitGarbage(c.options.Memory)
	switch {
	case c.preview:
		return c.printPreview(ctx, data)
	case c.agreement:
		return c.printAgreement(ctx, data)
	case c.embed != "":
		return c.writeVectors(ctx, data, model)
	}
	return c.analyze(ctx, data, model)
}

func (c *command) data() (pipeline.Data, error) {
	read, err := c.input.Options()
	if err != nil {
		return pipeline.Data{}, err
	}
	if c.example {
		return pipeline.Example()
	}
	c.anonymized = read.Anonymize
	read.Warn, read.Inform = c.console.Warn, c.console.Inform
	return pipeline.Data{Paths: c.paths, Read: read, Embeddings: c.embeddings, Silence: c.silence}, nil
}
