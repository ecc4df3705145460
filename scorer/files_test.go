package scorer

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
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

func TestOnlyHeaderRowsArePassedOver(t *testing.T) {
	for name, data := range map[string]string{
		"legacy":              "V1,V8,Q1\nResponseID,StartDate,Why?\nR_1a,2016-03-04,up\nR_2b,2016-03-05,down\n",
		"legacy, translated":  "V1,V8,Q1\nID de respuesta,Fecha de inicio,¿Por qué?\nR_1a,2016-03-04,up\nR_2b,2016-03-05,down\n",
		"single quotes":       "ResponseID,Q1\nResponseID,Why?\n{'ImportId': 'responseId'},{'ImportId': 'QID1-TEXT'}\nR_1a,up\nR_2b,down\n",
		"translated":          "StartDate,ResponseId,Q1\nStartdatum,Antwort-ID,Warum?\n2026-03-04,R_1a,up\n2026-03-05,R_2b,down\n",
		"translated, no ids":  "RecordedDate,Q1\n記録日,なぜ\n2026-03-04,up\n2026-03-05,down\n",
		"SurveyMonkey":        "Respondent ID,Collector ID,Q1\n,,Open-Ended Response\n11,7,up\n12,7,down\n",
		"SurveyMonkey, other": "Respondent ID,Collector ID,Q1\n,,Respuesta abierta\n11,7,up\n12,7,down\n",
		"captions removed":    "StartDate,ResponseId,Q1\n2026-03-04,R_1a,up\n2026-03-05,R_2b,down\n",
		"a missing date":      "StartDate,Q1\nNA,up\n2026-03-05,down\n",
		"an answer on paper":  "StartDate,ResponseId,Q1\n2026-03-04,paper,up\n2026-03-05,R_2b,down\n",
		"R's column names":    "V1,Q1\nAnn,up\nBo,down\n",
	} {
		got, err := Read(name+".csv", []byte(data), ReadOptions{TextColumn: "Q1"})
		if err != nil || len(got) != 2 || got[0].Text != "up" {
			t.Errorf("%s: got %q, %v", name, describe(got), err)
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
		got, err := ReadFiles(strings.Fields(c[0]), ReadOptions{Warn: func(w error) { warnings += setting.ForCommand(w) }})
		if err != nil || describe(got) != c[1] || !strings.Contains(warnings, c[2]) || (warnings == "") != (c[2] == "") {
			t.Errorf("%s: got %q, %v, with %q", c[0], describe(got), err, warnings)
		}
	}
}
