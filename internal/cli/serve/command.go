// Package serve is the serve command.
package serve

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/folders"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/transcript"
)

// Command declares serve.
func Command(console *cli.Console) *cobra.Command {
	c := &command{logLevel: "info"}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "run the app: add transcripts, read the moments, label and retrain",
		Long: `Runs mechtrace in your web browser, where you add transcripts, read the moments, label turns and retrain.
It also serves the HTTP API. Everything stays on this computer, in the workspace.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%q is not a flag; transcripts are added in the app", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context(), console) },
	}
	c.addFlags(cmd.Flags())
	return cmd
}

type command struct {
	server.Config
	device                     *cli.DeviceFlags
	addr, dir, token, codebook string
	hosts                      []string
	open                       bool
	logLevel                   string
}

func (c *command) addFlags(flags *pflag.FlagSet) {
	limits := server.DefaultLimits
	flags.StringVar(&c.addr, "addr", "127.0.0.1:8080", "the `HOST:PORT` to listen on. Any host but loopback lets other computers connect, and needs a token")
	flags.StringVar(&c.dir, "workspace", "", "the `DIR` that keeps transcripts, labels and models (default mechtrace-workspace in your home folder)")
	flags.StringVarP(&c.Model, "model", "m", "", "the model `FILE` to copy into the workspace and use, or the word starter or reasons (default the one last used there, and at first the starter)")
	flags.StringVar(&c.Encoder, "encoder", "", "the `NAME|DIR` of a copy of the model's encoder, or builtin for a less accurate starter that needs no download")
	flags.StringVar(&c.codebook, "codebook", "", "the codebook to label with, `russ|FILE`. It replaces the workspace's at each start (default the workspace's, and at first the model's)")
	flags.StringArrayVar(&c.Scorers, "scorer", nil, "offer the scorer `FILE` that score fit wrote, whatever its size; may be repeated")
	flags.BoolVar(&c.open, "open", false, "open the app in your web browser, signed in")
	flags.StringVar(&c.token, "token", "", "the `SECRET` that every user must give. $MECHTRACE_TOKEN does the same, and keeps it out of the list of processes (default one that serve makes, in the workspace's file named token)")
	flags.StringArrayVar(&c.hosts, "allow-host", nil, "another host `NAME` by which the server may be called, such as a proxy's; may be repeated")
	flags.DurationVar(&c.Limits.Time, "timeout", limits.Time, "the most `TIME` that a request may take, such as 90s or 10m")
	flags.IntVar(&c.Limits.Queue, "queue", limits.Queue, "let `N` requests wait or work at once. More get the status 429")
	cli.Choice(flags, &c.logLevel, "log-level", "how much goes into the JSON log on stderr. info has a line for each request", "info", "warn", "error")
	c.device = cli.AddDeviceFlags(flags)
}

func (c *command) run(ctx context.Context, console *cli.Console) (err error) {
	if c.Limits.Time <= 0 || c.Limits.Queue < 1 {
		return cli.Usagef("--timeout and --queue must be above 0")
	}
	if c.Access, err = guard.NewAccess(c.addr, cmp.Or(c.token, os.Getenv("MECHTRACE_TOKEN")), c.hosts); err != nil {
		return cli.Usagef("%v", err)
	}
	if c.dir, err = workspaceFolder(c.dir, folders.OnNetwork); err != nil {
		return err
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.logLevel)); err != nil {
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
	if c.Workspace, err = workspace.Open(c.dir); err != nil {
		return err
	}
	defer c.Workspace.Close()
	c.Log, c.Progress = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level})), console.Progress
	c.Release = cli.Release()
	app, err := server.New(ctx, c.Config)
	if err != nil {
		return err
	}
	defer app.Close()
	c.announce(console, app, listener.Addr().(*net.TCPAddr))
	return app.Serve(ctx, listener)
}
