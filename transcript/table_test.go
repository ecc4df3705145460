package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

func TestColumns(t *testing.T) {
	runCases(t, "a.csv", []parseCase{
		{name: "an index and synonyms", data: ",Start (s),STUDENT_NAME,Turn,What was said\n0,4.5,Mei,1,Why?", want: "Mei@4.5: Why?"},
		{name: "a numbering named like text", data: "Utterance,Speaker,Name,Text\n1,Mei,x,Why?", want: "Mei: Why?"},
		{name: "two text columns", data: "speaker,text,utterance\nMei,Why?,why", err: `both "text" (column 2) and "utterance" (column 3) could be the text column; choose one with --text-column`},
		{name: "two text columns, settled", data: "speaker,text,utterance\nMei,Why?,why", opt: Options{TextColumn: "Utterance"}, want: "Mei: why"},
		{name: "the same header twice", data: "speaker,text,text\nMei,a,b", opt: Options{TextColumn: "text"}, err: "the position of one"},
		{name: "by position", data: "Wer;Was\nMei;Why?", opt: Options{SpeakerColumn: "1", TextColumn: "2"}, want: "Mei: Why?"},
		{name: "flags under a title", data: "Week 2,Group 3\nWer,Was\nMei,Why?", opt: Options{SpeakerColumn: "wer", TextColumn: "was"}, want: "Mei: Why?"},
		{name: "no header", data: "0:04,Student,Why: how?\n0:09,Mei,So.", err: "--no-header"},
		{name: "no header, settled", data: "0:04,Student,Why?\n0:09,Mei,So.", opt: Options{NoHeader: true, TimeColumn: "1", SpeakerColumn: "2", TextColumn: "3"},
			want: "Student@4: Why? | Mei@9: So."},
		{name: "a flag's column is missing", data: "speaker,text\nMei,Why?", opt: Options{TimeColumn: "when"}, err: `no column "when", which --time-column names`},
		{name: "no speaker column", data: "id,text\n1,Why?", err: "--speaker-column"},
		{name: "an empty speaker column", data: "speaker,text\n,Why?", err: "--no-speakers"},
		{name: "one speaker", data: "text\nWhy?\nSo, no.", opt: Options{NoSpeakers: true}, want: "Speaker: Why? | Speaker: So, no."},
		{name: "only a header", data: "speaker,text\n", err: "no turns with any text"},
		{name: "files pasted together", data: "conversation,speaker,text\nc,Mei,Why?\nconversation,speaker,text\nc,Zoë,So.", want: "Mei: Why? | Zoë: So.", warning: "repeat of the header"},
		{name: "conversations that alternate", data: "conversation,speaker,text\nc,A,1\nd,B,2\n,,3\nc,,4", want: "[c] | A: 1 4 | [d] | B: 2 3"},
		{name: "a group and a session", data: "group,session,speaker,text\n1,x,A,a\n,y,A,b\n2,y,A,c", want: "[1/x] | A: a | [1/y] | A: b | [2/y] | A: c"},
		{name: "a group that may be no conversation", data: "group,speaker,text\n1,A,a\n2,B,b\n1,A,c", want: "[1] | A: a c | [2] | B: b", warning: "--conversation-column none"},
		{name: "a transcript's title", data: "Transcript,Speaker,Sentence\n" + strings.Repeat("one,A,a\n", 3) + strings.Repeat("two,A,b\n", 3), want: "[one] | A: a a a | [two] | A: b b b"},
		{name: "a file for each row", data: "file,speaker,text\n1,A,a\n2,A,b\n3,A,c\n4,A,d\n5,A,e", want: "A: a b c d e"},
		{name: "a turn is not a header", data: "Wer,Was\nStudent,Why is it cold?", err: `among "Wer", "Was"`},
		{name: "turned off", data: "group,time,speaker,text\n1,4,A,a\n2,9,B,b", opt: Options{ConversationColumn: NoColumn, TimeColumn: NoColumn}, want: "A: a | B: b"},
		{name: "names", data: "speaker,text\n Zoë  Park: ,a\nZOE\u0308 PARK,b\nＭｅｉ,c\nmei,\x1b[32md\x1b[0m\x07e\u00a0f", want: "Zoë Park: a b | Ｍｅｉ: c d e f"},
		{name: "a name above its text", data: "speaker,text\nA,a\nB,\n,b", want: "A: a | B: b"},
	})
}

func TestTimes(t *testing.T) {
	for _, c := range []struct{ header, cells, format, want, warning string }{
		{cells: "4|4,5|[1:05]|0:1:11.25|00:01:12,500|00:01:13:12|1m 14s|1:15 - 1:16|0 days 00:01:17|PT1M18S|75:00", want: "4 4.5 65 71.25 72.5 73 74 75 77 78 4500"},
		{cells: "NA||soon|-", want: "NaN NaN NaN NaN", warning: "1 time could not be read"},
		{cells: "0:04:00|0:09:00|1:11:00|1:02:05", want: "4 9 71 3725", warning: "3 times like"},
		{cells: "00:00:00|05:21:00|25:07:00", want: "0 321 1507", warning: "--time-format hh:mm"},
		{cells: "00:07:27|39:56:00|00:41:03", want: "447 2396 2463"},
		{cells: "52:10:00|59:57:00|01:00:00|01:01:00|01:01:08", want: "3130 3597 3600 3660 3668"},
		{cells: "58:10:00|59:57:00|01:02:00", want: "3490 3597 3720"},
		{cells: "00:09:50|00:10:00|10:15:00|00:10:30", want: "590 600 615 630"},
		{cells: "0.0069444|10:15|0.0075|0.45833333|11:11|0.012", want: "600 615 648 660 671 1036.8", warning: "4 times that had lost their format"},
		{cells: "0.5|0:04|0:09|0:07", want: "0.5 4 9 7", warning: "1 row's time runs backwards (a.tsv: row 5)"},
		{cells: "00:00:59|00:01:00|00:02:00", want: "59 60 120"},
		{cells: "00:01:00|00:02:00|00:05:00", want: "60 120 300"},
		{cells: "09:30:00|09:31:00", want: "34200 34260", warning: "--time-format mm:ss"},
		{cells: "09:30:00|9:31", format: clock.AsMinutes, want: "570 571"},
		{cells: "0:04|25:07:00", format: clock.AsHours, want: "240 90420"},
		{cells: "2026-03-04T23:59:58Z|2026-03-05 01:00:03+01:00", want: "0 5"},
		{cells: "01/02/2026 11:59 PM|02/02/2026 12:01 AM", want: "0 120"},
		{cells: "1899-12-31 00:00:04|12:00:09 AM", want: "4 9"},
		{cells: "1772600000000|1772600004500", want: "0 4.5"},
		{cells: "4|71|3,725", want: "4 71 3725", warning: "--time-format seconds"},
		{cells: "1.125|2|3,725|1,000.5|1.001,5", want: "1.125 2 3.725 1000.5 1001.5"},
		{cells: "0.0000462963|0.000104167|0.043113426", want: "4 9 3725", warning: "--time-format seconds"},
		{cells: "46085.5625462963|46085.5626041667|46085.6056134259", want: "0 5 3721"},
		{cells: "１：０５", want: "65"},
		{cells: "4000|9500", format: clock.InMilliseconds, want: "4 9.5"},
		{header: "Begin Time - msec", cells: "4000|9,500", want: "4 9.5"},
		{header: "time (min)", cells: "1.5", want: "90"},
	} {
		data, warnings := "speaker\ttext\t"+cmp.Or(c.header, "time"), ""
		for cell := range strings.SplitSeq(c.cells, "|") {
			data += "\nA\tx\t" + cell
		}
		var got []string
		f := mustParse(t, "a.tsv", data, Options{KeepRows: true, TimeFormat: c.format, Warn: func(w error) { warnings += setting.ForCommand(w) }})
		for _, turn := range f.Conversations[0].Turns {
			got = append(got, fmt.Sprint(turn.Start))
		}
		if strings.Join(got, " ") != c.want || !strings.Contains(warnings, c.warning) {
			t.Errorf("%s: got %s with %q, want %s with %q", c.cells, got, warnings, c.want, c.warning)
		}
	}
}

func TestMergedTurns(t *testing.T) {
	const data = "Week 2\nspeaker,text,label,start,end\nA,a,3,,2\nA,,7,2,3\n,,,,\n,b,,3,4\na,c,1,4,5\nB,d,,5,6\n"
	f := mustParse(t, "a.csv", data, Options{Codebook: Russ()})
	want := []Turn{{0, "a b c", 0b1010, 3, 5, []int{0, 2, 3}, []Annotation{{Codes: 0b1010, Partial: true}}, 3, 7}, {1, "d", 0, 5, 6, []int{4}, nil, 8, 8}}
	if c := f.Conversations[0]; f.Rows != 5 || c.Name != "a" || !reflect.DeepEqual(c.Turns, want) {
		t.Errorf("got %d rows and %+v", f.Rows, c)
	}
	if c := f.Columns; c.Speaker != "speaker" || c.Label != "label" || c.Time != "start" || len(c.Header) != 5 {
		t.Errorf("got the columns %+v", c)
	}
	if got := brief(mustParse(t, "a.csv", data, Options{KeepRows: true}).Conversations...); got != "A: a | A@3: b | A@4: c | B@5: d" {
		t.Errorf("with rows kept: %s", got)
	}
}

func TestColumnError(t *testing.T) {
	_, err := Parse(t.Context(), "a.csv", []byte("Wer,Was\nMei,Why?"), Options{})
	if e, ok := errors.AsType[*ColumnError](err); !ok || !reflect.DeepEqual(e.Header, []string{"Wer", "Was"}) {
		t.Errorf("got %v", err)
	}
}

func TestSheets(t *testing.T) {
	book := excelize.NewFile()
	for _, s := range []struct {
		name string
		rows [][]any
	}{
		{"Sheet1", [][]any{{"Name", "Age"}, {"Mei", 12}}},
		{"Monday", [][]any{{"Week 2"}, {"Speaker", "Text", "Label"}, {7, 3.5, 3.0}, {"Mei", true, true}}},
		{"Friday", [][]any{{"Text", "Speaker"}, {"So.", "Zoë"}}},
	} {
		_, _ = book.NewSheet(s.name)
		for i, cells := range s.rows {
			_ = book.SetSheetRow(s.name, fmt.Sprint("A", i+1), &cells)
		}
	}
	buf, _ := book.WriteToBuffer()
	runCases(t, "a.xlsx", []parseCase{
		{name: "all", data: buf.String(), opt: Options{Codebook: Russ()}, want: "[a/Monday] | 7#3: 3.5 | Mei#1: TRUE | [a/Friday] | Zoë: So.", warning: "--sheet"},
		{name: "one", data: buf.String(), opt: Options{Sheet: "friday"}, want: "Zoë: So."},
		{name: "errors name the sheet", data: buf.String(), opt: Options{Codebook: Russ(), LabelColumn: "Speaker", SpeakerColumn: "Label"}, err: `sheet "Monday", row 4`},
	})
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	crowd := "speaker,text\n"
	for i := range roles.MaxMembers {
		crowd += fmt.Sprintf("S%d,x\n", i)
	}
	if f := mustParse(t, "a.csv", crowd, Options{}); len(f.Conversations[0].Speakers) != roles.MaxMembers {
		t.Error("the most members were not all read")
	}
	runCases(t, "a.csv", []parseCase{
		{name: "members", data: crowd + "T,x", err: "row 502: a conversation is over the limit of 500 members"},
		{name: "turns", data: "speaker,text\n" + strings.Repeat("A,x\nB,y\n", rows.MaxTurns/2) + "A,x", err: "row 1000002: a conversation is over the limit of 1,000,000 turns"},
	})
}
