package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExports(t *testing.T) {
	readAsExpected(t, "exports", map[string]string{"elan-timed-labels.eaf": "Ann@0: words 0 | Bob@2: words 2 | Ann@4#7: words 4 | Bob@6: words 6"})
	readAsExpected(t, "tools", map[string]string{})
}

// readAsExpected holds a folder to its expected.json, in which no turns stand for a refusal.
func readAsExpected(t *testing.T, folder string, wanted map[string]string) {
	var expected map[string][][3]any
	if err := json.Unmarshal([]byte(fixture(t, folder+"/expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for name, turns := range expected {
		var parts []string
		for _, turn := range turns {
			parts = append(parts, strings.Replace(fmt.Sprintf("%v@%v: %v", turn[0], turn[1], turn[2]), "@<nil>", "", 1))
		}
		wanted[name] = strings.Join(parts, " | ")
	}
	if entries, _ := os.ReadDir("testdata/" + folder); len(entries) != len(wanted)+1 {
		t.Errorf("%d files have %d readings", len(entries)-1, len(wanted))
	}
	for name, want := range wanted {
		data, opt := fixture(t, folder+"/"+name), Options{Codebook: Russ()}
		if name == "timss.txt" {
			opt.Encoding = "macintosh"
		}
		for i, as := range []string{name, "a.txt", "a.csv", "a"} {
			if i == 1 && !strings.HasPrefix(data, "PK") && opt.Encoding == "" {
				data = "\ufeff" + strings.ReplaceAll(data, "\n", "\r\n")
			}
			if name == "timss.txt" && as == "a.csv" { // that would be a table with no header
				continue
			}
			f, err := Parse(t.Context(), as, []byte(data), opt)
			var got []string
			for _, c := range f.Conversations {
				got = append(got, brief(c))
			}
			if strings.Join(got, " | ") != want || want == "" && !strings.Contains(fmt.Sprint(err), `"P1", "P2" could be the speaker`) {
				t.Errorf("%s as %s:\ngot  %s, %v\nwant %s", name, as, got, err, want)
				break
			}
		}
	}
}

func TestNoPartOfANameIsLeft(t *testing.T) {
	for name, parts := range map[string]string{
		"RosalindQuimby_interview.csv": "rosalind quimby thaddeus vance", "named.csv": "rosalind thadd", "nicknames.csv": "ros roz thad",
		"intl.csv": "rem ldiz ldız jean luc o’ brien 王 小明 민수 will young",
	} {
		opt := Options{Anonymize: true, Speakers: Speakers{"Thad": "Thaddeus", "Roz": "Rosalind"}}
		files, err := Read(t.Context(), []string{filepath.Join("testdata", "names", name)}, opt)
		if err != nil {
			t.Fatal(err)
		}
		c := files[0].Conversations[0]
		for part := range strings.FieldsSeq(parts) {
			if all := strings.ToLower(brief(c) + c.Name + c.Source); strings.Contains(all, part) {
				t.Errorf("%s: %q is in %q", name, part, all)
			}
		}
	}
}
