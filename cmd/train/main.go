// Train turns transcripts, some of them labelled, into a model for analyze and serve.
package main

import (
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/train"
)

func main() { cli.Standalone(train.Command) }
