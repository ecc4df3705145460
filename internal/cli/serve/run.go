// Package serve is the serve command.
package serve

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/transcript"
)

const introduction = `
serve runs mechtrace in your web browser: add transcripts, read the moments, label turns and retrain.
Everything stays on this computer, in the workspace.

Usage:
  serve [--addr 127.0.0.1:8080] [--workspace DIR] [--model model.mt]
`

type command struct {
	server.Config
	device                     *cli.DeviceFlags
	addr, dir, token, codebook string
	hosts                      []string
	open                       bool
	logLevel                   slog.Level
}

func parse(console *cli.Console, args []string) (*command, error) {
	c := &command{}
	limits, level := server.DefaultLimits, "info"
	flags := cli.NewFlags("serve")
	flags.StringVar(&c.addr, "addr", "127.0.0.1:8080", "the `HOST:PORT` to listen on; any host but loopback needs a token")
	flags.StringVar(&c.dir, "workspace", "", "the `DIR` that keeps transcripts, labels and models (default mechtrace-workspace in your home folder)")
	flags.StringVarP(&c.Model, "model", "m", "", "the model `FILE` to use, or the word starter (default the one last used in the workspace, at first the starter)")
	flags.StringVar(&c.Encoder, "encoder", "", "the `NAME|DIR` of a copy of the model's encoder")
	flags.StringVar(&c.codebook, "codebook", "", "the codebook to label with, `russ|FILE` (default the model's)")
	flags.StringArrayVar(&c.Scorers, "scorer", nil, "offer this `FILE` from score fit; may be repeated")
	flags.BoolVar(&c.open, "open", false, "open the app in your web browser")
	flags.StringVar(&c.token, "token", "", "the `SECRET` that every user must give; $MECHTRACE_TOKEN keeps it out of the process list")
	flags.StringArrayVar(&c.hosts, "allow-host", nil, "another host `NAME` by which the server is called; may be repeated")
	flags.DurationVar(&c.Limits.Time, "timeout", limits.Time, "the most `TIME` that a request may take")
	flags.IntVar(&c.Limits.Queue, "queue", limits.Queue, "`N` requests may wait or work at once; more get 429")
	cli.Choice(flags, &level, "log-level", "of the JSON log on stderr; info has a line for each request", "info", "warn", "error")
	c.device = cli.AddDeviceFlags(flags)
	if err := cli.Parse(console, flags, introduction, args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, cli.Usagef("%q is not a flag; transcripts are added in the app", flags.Arg(0))
	}
	if c.Limits.Time <= 0 || c.Limits.Queue < 1 {
		return nil, cli.Usagef("--timeout and --queue must be above 0")
	}
	var err error
	if c.Access, err = guard.NewAccess(c.addr, cmp.Or(c.token, os.Getenv("MECHTRACE_TOKEN")), c.hosts); err != nil {
		return nil, cli.Usagef("%v", err)
	}
	return c, c.logLevel.UnmarshalText([]byte(level))
}

// Run is a [cli.Command].
func Run(ctx context.Context, console *cli.Console, args []string) error {
	c, err := parse(console, args)
	if err != nil {
		return err
	}
	if c.codebook != "" {
		if c.Codebook, err = transcript.LoadCodebook(c.codebook); err != nil {
			return err
		}
	}
	if c.Device, err = c.device.Open(console); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.addr)
	if err != nil {
		return fmt.Errorf("%w; choose another --addr, such as 127.0.0.1:8081", err)
	}
	defer listener.Close()
	if c.dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("%w; name a --workspace", err)
		}
		c.dir = filepath.Join(home, "mechtrace-workspace")
	}
	if c.Workspace, err = workspace.Open(c.dir); err != nil {
		return err
	}
	defer c.Workspace.Close()
	c.Log, c.Progress = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.logLevel})), console.Progress
	c.Release = cli.Release()
	app, err := server.New(ctx, c.Config)
	if err != nil {
		return err
	}
	defer app.Close()
	c.announce(console, app, listener.Addr().(*net.TCPAddr))
	return app.Serve(ctx, listener)
}

func (c *command) announce(console *cli.Console, app *server.Server, addr *net.TCPAddr) {
	console.EndProgress()
	console.Info("workspace: %s", c.Workspace.Dir())
	console.Info("model: %s", app.ModelName())
	if notice := app.Notice(); notice != "" {
		console.Info("%s", notice)
	}
	if !c.Access.Loopback() {
		console.Warn("other computers can connect, and HTTP is not encrypted; put an HTTPS proxy in front, or use an SSH tunnel")
	}
	url := "http://" + addr.String()
	if addr.IP.IsUnspecified() {
		url = fmt.Sprintf("http://localhost:%d", addr.Port)
	}
	fmt.Fprintf(console.Out, "Open %s in your browser. Press Ctrl-C here to stop.\n", url)
	if c.open {
		if err := openBrowser(url); err != nil {
			console.Warn("could not open a browser: " + err.Error())
		}
	}
}

func openBrowser(url string) error {
	opener := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", url)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	if err := opener.Start(); err != nil {
		return err
	}
	go opener.Wait()
	return nil
}
