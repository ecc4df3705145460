package server

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestTurnsAsJSONGiveWhatTheirFileGives(t *testing.T) {
	a, f := start(t, project.Config{}), lesson("turns", 0, 30, asLabelled)
	var turns []map[string]any
	for _, row := range must(csv.NewReader(strings.NewReader(f.content)).ReadAll())[1:] {
		turns = append(turns, map[string]any{"speaker": row[0], "start": json.Number(row[1]), "text": row[2], "label": json.Number(row[3])})
	}
	list := string(must(json.Marshal(turns)))
	want := decoded[analysis](a.call("POST analyze?window=7", f, http.StatusOK)).Conversations
	for _, body := range []string{`{"turns": ` + list + `}`, list} {
		if got := decoded[analysis](a.call("POST analyze?window=7", body, http.StatusOK)).Conversations; !reflect.DeepEqual(got, want) {
			t.Errorf("%.20s gave %+v, want %+v", body, got, want)
		}
	}
	mustContain(t, a.call("POST analyze?speaker_column=kid", `[{"kid": "Ana", "text": "why?"}, {"kid": "Ben", "text": "heat"}]`, http.StatusOK), `"speaker":"Ben"`)
	mustContain(t, a.call("POST analyze", `{"turns": []}`, http.StatusUnprocessableEntity), "empty")
	mustContain(t, a.call("POST analyze", `{"turns": "why?"}`, http.StatusBadRequest), "speaker")
	mustContain(t, a.call("POST analyze", `{"turns": [], "window": 3}`, http.StatusBadRequest), "window")
}

func TestTheScriptsInTheDocsRun(t *testing.T) {
	a, page := start(t, project.Config{}), string(must(os.ReadFile("../../docs/api.md")))
	for language, interpreter := range map[string]string{"python": "python3", "r": "Rscript"} {
		t.Run(language, func(t *testing.T) {
			if _, err := exec.LookPath(interpreter); err != nil {
				devicetest.Missing(t, err.Error())
			}
			_, script, _ := strings.Cut(page, "```"+language+"\n")
			script, _, _ = strings.Cut(script, "```")
			const usual = "http://127.0.0.1:8080"
			if !strings.Contains(script, usual) {
				t.Fatalf("no script calls %s", usual)
			}
			path := filepath.Join(t.TempDir(), "script")
			must(0, os.WriteFile(path, []byte(strings.ReplaceAll(script, usual, a.web.URL)), 0o600))
			printed, err := exec.Command(interpreter, path).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, printed)
			}
			answer := a.call("POST analyze", `[{"speaker": "Mei", "text": "Why is the can wet?"}, {"speaker": "Jo", "text": "The air cools, so its water condenses."}]`, http.StatusOK)
			for _, turn := range decoded[analysis](answer).Conversations[0].Turns {
				mustContain(t, string(printed), fmt.Sprintf("%.2f %s", *turn.Evidence, turn.Text))
			}
		})
	}
}
