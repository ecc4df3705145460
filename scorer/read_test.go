package scorer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func describe(answers []Answer) string {
	var rows []string
	for _, a := range answers {
		row := a.Item + "|" + a.ID + "|" + a.Text
		for _, score := range []*float64{a.Score, a.Score2} {
			if score != nil {
				row += fmt.Sprint("|", *score)
			}
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

func TestRead(t *testing.T) {
	book := excelize.NewFile()
	book.SetSheetRow("Sheet1", "A1", &[]any{"Period 3"})
	book.SetSheetRow("Sheet1", "A3", &[]any{"Response", "Score"})
	book.SetSheetRow("Sheet1", "A4", &[]any{"it rises", 2.5})
	for _, c := range []struct {
		data string
		o    ReadOptions
		want string
	}{
		{"text,score\nup,1\n,２\ndown,NA\n", ReadOptions{}, "|1|up|1; |2||2; |3|down"},
		{"Id\tEssaySet\tScore1\tScore2\tEssayText\n7\t1\t2\t3\t\"Air\" rises, I think\n8\t2\t0\t0\tno\n", ReadOptions{Items: []string{"1"}}, `1|7|"Air" rises, I think|2|3`},
		{"Text;Score\nup;2,5\ndown;−1\n", ReadOptions{Items: []string{"q"}}, "q|1|up|2.5; q|2|down|-1"},
		{"item,why,KI,score\na,up,4,x\n", ReadOptions{TextColumn: "why", ScoreColumn: "ki", ItemColumn: "none"}, "|1|up|4"},
		{"text,score\nup,2.00 / 3\ndown,-- / 3\nin,1/3\n", ReadOptions{}, "|1|up|2; |2|down; |3|in|1"},
		{"StartDate,Q1,SC0\nStart Date,Why?,Score\n2026-03-04,up,1\n", ReadOptions{TextColumn: "Q1"}, "|1|up|1"},
		{"Respondent ID,Why?\n,Open-Ended Response\n7,up\n", ReadOptions{TextColumn: "Why?"}, "|1|up"},
		{"```csv\ntext,score\nup,1\n```\n", ReadOptions{}, "|1|up|1"},
		{must(book.WriteToBuffer()).String(), ReadOptions{}, "|1|it rises|2.5"},
	} {
		if got, err := Read("a.csv", []byte(c.data), c.o); err != nil || describe(got) != c.want {
			t.Errorf("got %q and %v, want %q", describe(got), err, c.want)
		}
	}
}

func TestReadErrorsNameThePlace(t *testing.T) {
	for _, c := range []struct {
		data string
		o    ReadOptions
		want string
	}{
		{"text,score\nup,1\ndown,good\n", ReadOptions{}, `row 3: the score "good" is not a number`},
		{"text;score\nup;1,000\n", ReadOptions{}, `"1,000" is not a number`},
		{"text,score\nup,inf\n", ReadOptions{}, `"inf" is not a number`},
		{"text,score\nup,1\ndown,1/2\n", ReadOptions{}, "a part of a mark"},
		{"text,score\nup,1 / 2\ndown,1 / 5\n", ReadOptions{}, `row 3: the score "1 / 5" is not out of 2`},
		{"why,score\nup,1\n", ReadOptions{}, "--text-column"},
		{"text,score,score\nup,1,2\n", ReadOptions{}, `2 columns are named "score"`},
		{"text,score\nup,1\n", ReadOptions{GroupColumn: "student"}, `no column named "student"`},
		{"text,score,student\nup,1,\n", ReadOptions{GroupColumn: "student"}, `row 2: its "student" cell is empty`},
		{"item,text\na,up\n", ReadOptions{Items: []string{"b"}}, `no item "b", only "a"`},
		{"text,score\n", ReadOptions{}, "no answers"},
		{"text,score\na,1\nb,2\nc,3\nd,x\n", ReadOptions{MostAnswers: 2}, "row 4: too many answers"},
	} {
		_, err := Read("a.csv", []byte(c.data), c.o)
		wantError(t, err, "a.csv: ", c.want)
	}
}
