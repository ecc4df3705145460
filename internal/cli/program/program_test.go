package program

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){name: Main, "xdg-open": actAsBrowser})
}

func actAsBrowser() { os.WriteFile(os.Getenv("OPENED"), []byte(os.Args[1]), 0o600) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", env.WorkDir)
		env.Setenv("HF_HUB_OFFLINE", "1")
		return nil
	}})
}

func TestNoArgumentsOpensTheApp(t *testing.T) {
	if runtime.GOOS != "linux" {
		devicetest.Missing(t, "the stand-in for a browser is xdg-open, which only Linux uses")
	}
	home := t.TempDir()
	opened := filepath.Join(home, "opened")
	app := exec.CommandContext(t.Context(), name)
	app.Env = append(os.Environ(), "HOME="+home, "OPENED="+opened, "MECHTRACE_TOKEN=", "HF_HUB_OFFLINE=1")
	app.Stderr = t.Output()
	out, err := app.StdoutPipe()
	if err == nil {
		err = app.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { app.Wait() })
	line, _ := bufio.NewReader(out).ReadString('\n')
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	if address == "" {
		t.Fatalf("it printed %q", line)
	}
	var shown []byte
	for deadline := time.Now().Add(time.Minute); len(shown) == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		shown, _ = os.ReadFile(opened)
	}
	if page, err := os.ReadFile(string(shown)); err != nil || !strings.Contains(string(page), "url="+address+"/?token=") {
		t.Errorf("the browser was sent to %q, which holds %q (%v), and the app is at %s", shown, page, err, address)
	}
	response, err := http.Get(address + "/healthz")
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %v, %v", response, err)
	}
	response.Body.Close()
}

func TestABusyPortIsGivenUp(t *testing.T) {
	other, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if got := freeAddress(other.Addr().String()); got != "127.0.0.1:0" {
		t.Errorf("got %s", got)
	}
}

// Cobra's default is to refuse a program that Windows' Explorer has started.
func TestADoubleClickIsNotRefused(t *testing.T) {
	console := cli.NewConsole(io.Discard, io.Discard)
	if code := cli.Execute(t.Context(), console, Command(console), []string{"--version"}); code != 0 || cobra.MousetrapHelpText != "" {
		t.Errorf("exit code %d; a double click would show %q", code, cobra.MousetrapHelpText)
	}
}
