package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
)

// Console keeps results, on Out, apart from progress and warnings. It is safe for concurrent use.
type Console struct {
	Out io.Writer

	mu       sync.Mutex
	err      io.Writer
	terminal bool
	stage    string
	bar      *progressbar.ProgressBar
	lastLine time.Time
}

// NewConsole returns a console that draws progress bars only if err is a terminal.
func NewConsole(out, err io.Writer) *Console {
	if isTerminal(out) {
		out = printable(out)
	}
	return &Console{Out: out, err: err, terminal: isTerminal(err)}
}

// Info prints a line for the person who is watching.
func (c *Console) Info(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		c.bar.Clear()
	}
	fmt.Fprintln(c.err, Word(setting.Errorf(format, args...)))
}

// Word fits a message of the library's for a terminal.
func Word(message error) string { return words.Printable(setting.ForCommand(message)) }

// Inform is Info for a message of the library's.
func (c *Console) Inform(message error) { c.Info("%v", message) }

// WarnOf prints a warning of the library's.
func (c *Console) WarnOf(warning error) { c.Info("warning: %v", warning) }

// Warn prints a warning.
func (c *Console) Warn(message string) { c.Info("warning: %s", message) }

// logInterval spaces the progress lines in a log, where a bar cannot be redrawn.
const logInterval = 10 * time.Second

// Progress shows that done of total steps of a stage are finished. A total below 1 is unknown.
func (c *Console) Progress(stage string, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stage != c.stage {
		c.endBar()
		c.stage, c.lastLine = stage, time.Now()
	}
	if c.terminal {
		c.draw(done, total)
		return
	}
	if time.Since(c.lastLine) < logInterval {
		return
	}
	c.lastLine = time.Now()
	if total > 0 {
		fmt.Fprintf(c.err, "%s: %d of %d\n", words.Printable(stage), done, total)
	} else {
		fmt.Fprintf(c.err, "%s: %d\n", words.Printable(stage), done)
	}
}

func (c *Console) draw(done, total int) {
	if total < 1 {
		total = -1
	}
	if c.bar == nil || c.bar.IsFinished() || total > 0 && c.bar.GetMax() != total {
		c.endBar()
		c.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(c.err), progressbar.OptionSetDescription(words.Printable(c.stage)),
			progressbar.OptionSetWidth(30), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	c.bar.Set(done)
}

// EndProgress takes the bar off the screen. Call it before printing results.
func (c *Console) EndProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endBar()
}

func (c *Console) endBar() {
	if c.bar != nil {
		c.bar.Clear()
		c.bar = nil
	}
}
