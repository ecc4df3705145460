// Score grades short written answers, and shows which words each grade rests on.
package main

import (
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/score"
)

func main() { cli.Standalone(score.Command) }
