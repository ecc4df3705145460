// Serve runs the web app and the HTTP API.
package main

import (
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/serve"
)

func main() { cli.Standalone(serve.Command) }
