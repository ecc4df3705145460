// Analyze applies a model to transcripts, and finds the stretches that are most worth reading.
package main

import (
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/analyze"
)

func main() { cli.Standalone(analyze.Command) }
