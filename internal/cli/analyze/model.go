package analyze

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/readymade"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A chosen model has the name by which the results call it.
type chosen struct {
	*pipeline.Model
	name string
	file string // if it came from one
}

// namedModel is what --model names, or without that the starter.
func (c *command) namedModel() (m chosen, err error) {
	place, ready := readymade.Named(c.model, c.options.Encoder)
	if c.model == "" {
		place, ready = readymade.StarterFor(c.options.Encoder), true
	}
	if ready {
		m.name = "the " + strings.ToLower(readymade.List()[place].Name)
		if c.model == "" {
			c.console.Info("no --model was named, so %s is used", m.name)
		}
		if _, err := os.Stat("model.mt"); err == nil && c.model == "" {
			c.console.Info("to use the model in this folder, add --model model.mt")
		}
		m.Model, err = readymade.List()[place].Open()
		return m, err
	}
	if c.model == "starter" || c.model == "reasons" {
		c.console.Warn("--model " + c.model + " is taken for the file of that name here; for the built-in model, rename the file")
	}
	if m.name, m.file = filepath.Base(c.model), c.model; c.anonymized {
		m.name = "a model whose name is withheld"
	}
	m.Model, err = pipeline.LoadModel(c.model)
	return m, err
}

// modelFromExamples returns the data too, since it reads that only once if it can hold it: a pipe allows no more.
func (c *command) modelFromExamples(ctx context.Context, d *device.Device, data pipeline.Data) (m chosen, _ pipeline.Data, err error) {
	c.console.Info("no --model was named, and the codebook has examples, so a model is made from those. It learns from no label")
	if c.options.Causal {
		data.Read.FindRoles = cmp.Or(data.Read.FindRoles, transcript.RolesByNames)
	}
	if c.options.Memory == 0 && data.Embeddings == "" {
		if data.Conversations, err = data.Load(ctx); err != nil {
			return m, data, err
		}
		data.Paths = nil
	}
	options := pipeline.DefaultTrainOptions()
	options.Runtime, options.Encoder = c.options.Runtime, cmp.Or(c.options.Encoder, options.Encoder)
	m.name = "a model made from the codebook's examples"
	quiet := data // The analysis that follows gives the same warnings.
	quiet.Read.Warn, quiet.Read.Inform, options.Warn, options.Inform = nil, nil, nil, nil
	if m.Model, err = pipeline.TrainFromExamples(ctx, d, quiet, options); err == nil && m.FromStarter() {
		m.name = "the starter model, with the codebook's examples"
		c.console.Info("the starter knows the Russ codes already, so the model takes those from it, and not from their examples")
	}
	return m, data, err
}
