package analyze

import (
	"bytes"
	"context"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// printPreview prints nothing until every file has been read, so that a part is never taken for the whole.
func (c *command) printPreview(ctx context.Context, data pipeline.Data) error {
	var text bytes.Buffer
	table := tables.Preview(&text)
	add := func(file transcript.File) error {
		if file.Path != "" && !data.Read.Anonymize {
			c.console.Info("%s: %s", file.Path, strings.Join(append([]string{file.Format}, file.Notes...), "; "))
		}
		for _, conversation := range file.Conversations {
			if err := table.Add(&pipeline.Result{Conversation: conversation}); err != nil {
				return err
			}
		}
		return table.Flush()
	}
	var err error
	if c.example {
		err = add(transcript.File{Conversations: data.Conversations})
	} else {
		err = transcript.Each(ctx, data.Paths, data.Read, add)
	}
	if err != nil {
		return err
	}
	_, err = text.WriteTo(c.console.Out)
	return err
}
