//go:build unix

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/shipped"
)

// onlyParsed matches the commands that keep running, download, need other hardware or take long.
var onlyParsed = regexp.MustCompile(`^mechtrace( serve|$)| train .*--folds|--(install-backend|backend cuda|encoder-precision|fine-tune|ablations|compare-backends)`)

// smaller has flags that are added to the commands that hold its keys, to make their work small.
var smaller = [][2]string{
	{"--kind transformer", `--epochs 1 --no-tuning --encoder "$TINY_BERT"`},
}

// commands returns the lines of a page's shell blocks, without comments.
func (p page) commands() (lines []string) {
	for _, b := range p.blocks {
		if b.language == "sh" {
			lines = append(lines, captured(`(?m)^([^#\n]+?) *(?:#.*|&)?$`, b.text)...)
		}
	}
	return lines
}

func shell(t *testing.T, folder, line string) *exec.Cmd {
	c := exec.Command("sh", "-c", line)
	c.Dir = folder
	c.Env = append(os.Environ(), "PATH="+filepath.Dir(shipped.Program(t))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return c
}

func TestTheManualShowsRealCommandsAndFlags(t *testing.T) {
	flags := captured("(?m)^\\| `(--[a-z0-9-]+)", readPage(t, "docs/reference/flags.md").prose)
	call, bare := regexp.MustCompile(`(?:^|\./|\./cmd/)(mechtrace((?: score)? [a-z]+)(?: .*)?)$`), regexp.MustCompile(`^(serve|analyze|train|score|doctor) `)
	folder := t.TempDir()
	for _, p := range manual(t) {
		spans := captured("`([^`]+)`", p.prose)
		for _, line := range append(p.commands(), spans...) {
			if bare.MatchString(line) {
				t.Errorf("%s: %q should begin with mechtrace", p.name, line)
			}
			if found := call.FindStringSubmatch(line); found != nil {
				// The flags are parsed before the help is printed, and nothing is run.
				command, _, _ := strings.Cut(found[1], " > ")
				help, err := shell(t, folder, command+" --help").CombinedOutput()
				if err != nil || !bytes.Contains(help, []byte("mechtrace"+found[2])) {
					t.Errorf("%s: %s: %v\n%s", p.name, line, err, help)
				}
			}
		}
		for _, flag := range captured(`(?m)^(--[a-z0-9-]+)`, strings.Join(spans, "\n")) {
			if !slices.Contains(flags, flag) && flag != "--help" && flag != "--version" {
				t.Errorf("%s names %s, which no command has", p.name, flag)
			}
		}
	}
}

// The commands run in one folder and in order, since some use what earlier ones wrote.
func TestTheManualsCommandsRun(t *testing.T) {
	promised := []string{"results/report.html", "results/comparisons.csv", "results/project.qdpx", "evaluation/metrics.json", "explanation/explain.html", "comparison/compare.html"}
	slow(t)
	devicetest.XLA(t, device.F32) // on which the scorers train
	e, err := encoder.Open(t.Context(), encoder.Default, encoder.Options{Device: devicetest.CPU(t), NoCache: true})
	if errors.Is(err, hub.ErrOffline) {
		devicetest.Missing(t, err.Error())
	}
	check(t, err)
	e.Close()
	tinyBERT, err := filepath.Abs("../../nn/trainable/testdata/tinybert")
	check(t, err)
	folder, pages := t.TempDir(), manual(t)
	t.Setenv("TINY_BERT", tinyBERT)
	t.Setenv("MECHTRACE_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	for name, text := range manualsFiles(pages) {
		name = filepath.Join(folder, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check(t, os.WriteFile(name, []byte(text), 0o600))
	}
	done := map[string]bool{}
	for _, p := range pages {
		for _, line := range p.commands() {
			if !strings.HasPrefix(line, "mechtrace") || onlyParsed.MatchString(line) || done[line] {
				continue
			}
			done[line] = true
			for _, s := range smaller {
				if strings.Contains(line, s[0]) {
					line += " " + s[1]
				}
			}
			c := shell(t, folder, line)
			if printed, err := c.CombinedOutput(); err != nil {
				t.Errorf("%s: %s: %v\n%s", p.name, line, err, printed)
			}
			t.Logf("%4.1f CPU-seconds: %s", (c.ProcessState.UserTime() + c.ProcessState.SystemTime()).Seconds(), line)
			promised = slices.DeleteFunc(promised, func(name string) bool { // a later command may replace the folder's results
				_, err := os.Stat(filepath.Join(folder, name))
				return err == nil
			})
		}
	}
	if len(promised) > 0 {
		t.Errorf("no command wrote %q", promised)
	}
}

// manualsFiles are those that the pages show, and made-up ones for the other names that their commands use.
func manualsFiles(pages []page) map[string]string {
	talk := map[string]string{}
	for _, file := range example.Files() {
		talk[file.Name] = strings.Join(strings.SplitAfter(string(file.Data), "\n")[:41], "")
	}
	files := map[string]string{
		"lessons/lesson-1.csv": talk["sweating-can.csv"],
		"lessons/lesson-2.csv": talk["yeast-balloons.csv"],
		"labelled/pond.csv":    talk["pond-fish-kill.csv"],
		"labelled/shift.csv":   talk["equilibrium-shift.csv"],
		"held-out/breeze.csv":  talk["sea-breeze.csv"],
		"ada/can.csv":          talk["sweating-can.csv"],
		"bo/can.csv":           strings.Replace(talk["sweating-can.csv"], ",0\n", ",3\n", 6),
		"coded.csv":            "speaker,text,Student Tag,Teacher Tag\n",
		"answers.csv":          "item,id,student,text,score\n",
		"new.csv":              "item,text\ncan,The air cools on the can.\n",
	}
	for i, thing := range strings.Fields("can glass jar window mirror spoon") {
		files["coded.csv"] += fmt.Sprintf("Teacher,Why is the %[1]s wet?,,8\nMei,The %[1]s leaks.,4,\nJo,The %[1]s cools the air so water condenses.,5,\nMei,Okay.,1,\nTeacher,Good.,,1\n", thing)
		files["answers.csv"] += fmt.Sprintf("can,%[2]da,%[2]d,The %[1]s leaks.,0\ncan,%[2]db,%[2]d,The %[1]s cools the air.,1\n", thing, i)
	}
	for _, p := range pages {
		for _, b := range p.blocks {
			if b.file != "" {
				files[b.file] = b.text
			}
		}
	}
	return files
}
