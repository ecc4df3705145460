package scorer

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSurveyExports(t *testing.T) {
	var expected map[string]json.RawMessage
	if err := json.Unmarshal(must(os.ReadFile("testdata/exports/expected-answers.json")), &expected); err != nil || len(expected) != 3 {
		t.Fatal(len(expected), err)
	}
	for name, want := range expected {
		var got [][]any
		for _, answer := range must(ReadFiles([]string{filepath.Join("testdata", "exports", name)}, ReadOptions{})) {
			got = append(got, []any{answer.Text, answer.Score})
		}
		if string(must(json.Marshal(got))) != string(must(json.Marshal(want))) {
			t.Errorf("%s: got %s", name, must(json.Marshal(got)))
		}
	}
}

func TestNoAnswerIsReadTwice(t *testing.T) {
	t.Chdir(t.TempDir())
	const header = "item,id,score,prediction,rounded,note,text\n"
	for name, data := range map[string]string{
		"a.csv": "text,score\nup,1\n", "scores.csv": header + ",1,1,1.2,1,,up\n", "other.csv": header + ",1,2,1.2,1,,down\n",
		"words.csv": "item,id,position,word,weight,salient,seen,rare\n,1,1,up,1,1,1,0\n",
	} {
		if err := os.WriteFile(name, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range [][3]string{
		{".", "|1|up|1", "scores.csv holds results"}, {"scores.csv a.csv", "|1|up|1", "scores.csv holds results"}, {"a.csv ./a.csv", "|1|up|1", "given twice"},
		{"scores.csv", "|1|up|1", ""}, {"a.csv other.csv", "|1|up|1; |1|down|2", ""},
	} {
		warnings := ""
		got, err := ReadFiles(strings.Fields(c[0]), ReadOptions{Warn: func(w string) { warnings += w }})
		if err != nil || describe(got) != c[1] || !strings.Contains(warnings, c[2]) || (warnings == "") != (c[2] == "") {
			t.Errorf("%s: got %q, %v, with %q", c[0], describe(got), err, warnings)
		}
	}
}

func TestIdenticalAnswersAreReportedOrKeptTogether(t *testing.T) {
	answers := madeUp(30, 1)
	for i, answer := range answers[:30] {
		answers[i].Group = fmt.Sprint(i / 2)
		answers = append(answers, Answer{Text: " " + strings.ToUpper(answer.Text), Score: answer.Score})
	}
	for _, together := range []bool{false, true} {
		warnings := ""
		items, _, err := prepareItems(answers, Options{Settings: Settings{GroupIdentical: together, Scale: Scale{Step: 1}}, Warn: func(w string) { warnings += w }}, 5)
		if err != nil || strings.Contains(warnings, "identical") == together {
			t.Fatalf("together %v: got %v, with %q", together, err, warnings)
		}
		for i, fold := range items[0].foldOf[:30] {
			if foldOf := items[0].foldOf; fold != foldOf[i^1] || together && fold != foldOf[i+30] {
				t.Errorf("together %v: answer %d is apart from its group or its twin", together, i)
			}
		}
	}
}
