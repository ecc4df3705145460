package serve

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/testing/chromium"
	"github.com/mechtrace/mechtrace/internal/testing/shipped"
	"github.com/mechtrace/mechtrace/pipeline"
)

func TestMain(m *testing.M) {
	defer shipped.Remove()
	defer chromium.Close()
	http.DefaultClient.Jar = must(cookiejar.New(nil)) // startServe signs in, and each tab borrows the session.
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("building the program is slow")
	}
}

func serveCommand(t *testing.T, args ...string) *exec.Cmd {
	skipIfShort(t)
	cmd := exec.CommandContext(t.Context(), shipped.Program(t), append([]string{"serve", "--backend", "cpu", "--encoder", "builtin", "--addr", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(os.Environ(), "MECHTRACE_TOKEN=")
	return cmd
}

type process struct {
	*exec.Cmd
	url string
}

func startServe(t *testing.T, dir string, args ...string) process {
	t.Helper()
	cmd := serveCommand(t, append(args, "--workspace", dir)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout := must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	if url == "" {
		cmd.Wait()
		t.Fatalf("serve did not start: %s%s", line, &stderr)
	}
	if token, err := os.ReadFile(filepath.Join(dir, "token")); err == nil {
		must(http.PostForm(url+"/signin", map[string][]string{"token": {string(token)}})).Body.Close()
	}
	return process{cmd, url}
}

// kill gives the process no chance to tidy up.
func (p process) kill() {
	p.Process.Kill()
	p.Wait()
}

func (p process) post(t *testing.T, route, path string) (answer map[string]any) {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(form.CreateFormFile("file", filepath.Base(path))).Write(must(os.ReadFile(path)))
	form.Close()
	response := must(http.Post(p.url+"/api/v1/"+route, form.FormDataContentType(), &body))
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode >= 300 {
		t.Fatalf("%s: %v, %v", route, answer, err)
	}
	return answer
}

func (p process) get(route string) []byte {
	response := must(http.Get(p.url + "/api/v1/" + route))
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}

// markup would run, load or break out of its element if it were ever taken for HTML.
const markup = `</script><img src=x onerror="window.hacked=1"><b>`

// writeLesson writes an unlabelled lesson from the example's words, with markup in its name, a speaker and a turn.
func writeLesson(t *testing.T, turns, speakers int) string {
	var texts []string
	for _, c := range must(pipeline.Example()).Conversations {
		for _, turn := range c.Turns {
			texts = append(texts, turn.Text)
		}
	}
	texts[0] = markup + " it heats up, so it has to expand"
	rows := [][]string{{"conversation", "speaker", "start", "text"}}
	for i := range turns {
		rows = append(rows, []string{"<i>Lesson</i>", fmt.Sprintf("<u>Kid %c</u>", 'A'+i%speakers), strconv.Itoa(5 * i), texts[i%len(texts)]})
	}
	var text bytes.Buffer
	csv.NewWriter(&text).WriteAll(rows)
	return writeFile(t, "lesson.csv", text.String())
}

// runAnalyze runs the real command and returns its folder of results.
func runAnalyze(t *testing.T, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command(shipped.Program(t), slices.Concat([]string{"analyze", "--encoder", "builtin"}, args, []string{"--backend", "cpu", "--out", dir})...).CombinedOutput(); err != nil {
		t.Fatalf("analyze: %v: %s", err, out)
	}
	return dir
}

func readTable(path string) (header []string, rows [][]string) {
	all := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(path)))).ReadAll())
	return all[0], all[1:]
}

func TestTheAPIGivesAnalyzesNumbers(t *testing.T) {
	skipIfShort(t)
	lesson := writeLesson(t, 300, 4)
	shipped.Program(t)            // is built from this folder
	t.Chdir(filepath.Dir(lesson)) // so that both give the same source_file
	results := runAnalyze(t, filepath.Base(lesson), "--window", "12", "--top", "4")
	p := startServe(t, t.TempDir())
	conversation := p.post(t, "analyze?window=12&top=4", lesson)["conversations"].([]any)[0].(map[string]any)
	for _, name := range []string{"turns", "moments"} {
		header, rows := readTable(filepath.Join(results, name+".csv"))
		objects := conversation[name].([]any)
		if len(objects) != len(rows) || len(rows) == 0 {
			t.Fatalf("%d %s, want %d", len(objects), name, len(rows))
		}
		for i, row := range rows {
			for column := 1; column < len(header); column++ {
				got, known := objects[i].(map[string]any)[header[column]]
				if !known { // What is the same for every turn is the conversation's.
					got, known = conversation[header[column]]
				}
				if header[column] == "corpus_rank" { // The overview's order gives that.
					continue
				}
				want := row[column]
				same := known && (got == nil && want == "" || got == strings.TrimPrefix(want, "'"))
				if x, ok := got.(float64); ok {
					same = math.Abs(x-must(strconv.ParseFloat(want, 64))) <= 1e-9*math.Abs(x) // The CSV has ten digits.
				}
				if !same {
					t.Fatalf("%s %d, %s: got %v, want %q", name, i+1, header[column], got, want)
				}
			}
		}
	}
	p.post(t, "conversations", lesson)
	for _, name := range []string{"turns.csv", "states.csv", "moments.csv"} {
		if !bytes.Equal(p.get("export/"+name+"?window=12&top=4"), must(os.ReadFile(filepath.Join(results, name)))) {
			t.Errorf("the exported %s is not analyze's", name)
		}
	}
}

func TestAcknowledgedLabelsSurviveAKill(t *testing.T) {
	dir := t.TempDir()
	p := startServe(t, dir)
	p.post(t, "conversations", writeLesson(t, 2000, 3))
	acknowledged := make(chan int, 2000)
	go func() {
		defer close(acknowledged)
		for turn := 1; turn <= 2000; turn++ {
			url := fmt.Sprintf("%s/api/v1/conversations/1/turns/%d/label", p.url, turn)
			response, err := http.DefaultClient.Do(must(http.NewRequest(http.MethodPut, url, strings.NewReader(`{"label": 3}`))))
			if err != nil {
				return
			}
			if response.Body.Close(); response.StatusCode == http.StatusNoContent {
				acknowledged <- turn
			}
		}
	}()
	last := 0
	for last = range acknowledged {
		if last == 25 {
			p.kill() // while the next label is on its way
		}
	}
	rows := must(csv.NewReader(bytes.NewReader(startServe(t, dir).get("export/labels.csv"))).ReadAll())
	for turn := 1; turn <= max(last, 25); turn++ {
		if rows[turn][4] != "Entities" {
			t.Fatalf("turn %d of the %d acknowledged has the label %q", turn, last, rows[turn][4])
		}
	}
}

func TestExitCodes(t *testing.T) {
	dir := t.TempDir()
	p := startServe(t, dir)
	for _, c := range []struct {
		args  string
		code  int
		cause string
	}{
		{"--addr 0.0.0.0:0", 2, "needs a token"}, // It is refused before anything listens.
		{"lesson.csv", 2, "added in the app"},
		{"--addr " + strings.TrimPrefix(p.url, "http://"), 1, "another --addr"},
		{"", 1, "another serve is using it"},
	} {
		cmd := serveCommand(t, append(strings.Fields(c.args), "--workspace", dir)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.code || !strings.Contains(string(out), c.cause) {
			t.Errorf("serve %s: exit %d: %s", c.args, cmd.ProcessState.ExitCode(), out)
		}
	}
	if runtime.GOOS != "windows" {
		if p.Process.Signal(os.Interrupt); p.Wait() != nil {
			t.Errorf("after Ctrl-C: %v", p.ProcessState)
		}
	}
}

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// send takes a route such as "PUT sample", and JSON.
func (p process) send(t *testing.T, route, body string) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	response := must(http.DefaultClient.Do(must(http.NewRequest(method, p.url+"/api/v1/"+path, strings.NewReader(body)))))
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		t.Fatalf("%s: %s", route, must(io.ReadAll(response.Body)))
	}
}
