// Mechtrace finds where students reason in transcripts. It holds every command, and opens the app if given none.
package main

import "github.com/mechtrace/mechtrace/internal/cli/program"

func main() { program.Main() }
