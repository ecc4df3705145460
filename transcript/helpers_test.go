package transcript

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// brief shows turns as "Speaker@start#label: text", without what is unknown. Conversations are named if there are several.
func brief(conversations ...Conversation) string {
	var parts []string
	for _, c := range conversations {
		if len(conversations) > 1 {
			parts = append(parts, "["+c.Name+"]")
		}
		for _, turn := range c.Turns {
			part := c.Speakers[turn.Speaker]
			if !math.IsNaN(turn.Start) {
				part += fmt.Sprint("@", turn.Start)
			}
			if turn.Label() != Unlabelled {
				part += fmt.Sprint("#", turn.Label())
			}
			parts = append(parts, part+": "+turn.Text)
		}
	}
	return strings.Join(parts, " | ")
}

// A parseCase wants either turns, as brief shows them, or an error that contains err.
type parseCase struct {
	name, data string
	opt        Options
	want, err  string
	warning    string // that must be among those given
}

func runCases(t *testing.T, fileName string, cases []parseCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var warnings string
			c.opt.Warn = func(message error) { warnings += setting.ForCommand(message) + "\n" }
			f, err := Parse(t.Context(), fileName, []byte(c.data), c.opt)
			switch got := brief(f.Conversations...); {
			case c.err != "":
				if err == nil || !strings.Contains(setting.ForCommand(err), c.err) || !strings.HasPrefix(err.Error(), fileName+": ") {
					t.Errorf("got %.200q, %v\nwant an error with %q", got, err, c.err)
				}
			case err != nil || got != c.want:
				t.Errorf("got  %q, %v\nwant %q", got, err, c.want)
			case !strings.Contains(warnings, c.warning):
				t.Errorf("the warnings %q lack %q", warnings, c.warning)
			}
		})
	}
}

func mustParse(t *testing.T, name, data string, opt Options) File {
	t.Helper()
	f, err := Parse(t.Context(), name, []byte(data), opt)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// folder writes files by their relative paths.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func docx(body string) string {
	return string(ziptest.Store(map[string]string{"word/document.xml": "<w:document><w:body>" + body + "</w:body></w:document>"}))
}

var xmlText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func paragraphs(lines ...string) (body string) {
	for _, line := range lines {
		body += "<w:p><w:r><w:t>" + strings.ReplaceAll(xmlText.Replace(line), "\n", "</w:t><w:br/><w:t>") + "</w:t></w:r></w:p>"
	}
	return body
}
