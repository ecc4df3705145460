package table

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func hasText(cells []string) Match {
	if len(Find(cells, "text")) > 0 {
		return Yes
	}
	return No
}

// readAll returns the first table and its rows, with the column "text" as its prose.
func readAll(data []byte, opt Options) (*Table, [][]string, error) {
	tables, err := Open(Bytes(data), opt)
	if err != nil {
		return nil, nil, err
	}
	t := tables[0]
	t.Prose = slices.Index(t.Header, "text")
	var rows [][]string
	err = t.Each(func(r Row) error {
		rows = append(rows, slices.Clone(r.Cells))
		return nil
	})
	return t, rows, err
}

func flatten(rows [][]string) string {
	var lines []string
	for _, cells := range rows {
		lines = append(lines, strings.Join(cells, "¦"))
	}
	return strings.Join(lines, " ¶ ")
}

func TestDelimited(t *testing.T) {
	for _, c := range []struct {
		name, data, want string
		mended           int
	}{
		{"titles and empty rows", "Week 2, group 3;;\n\nwho;text\n;\nA;x, y\n \nB;z", "A¦x, y ¶ B¦z", 0},
		{"Excel's sep line", "sep=|\nwho|text\nA|x,y,z", "A¦x,y,z", 0},
		{"spaces before quotes", "who, text\nA, \"x, y\" \n", "A¦x, y", 0},
		{"a line break in a cell", "who,text\r\nA,\"x,\r\n\r\ny\"\r\n", "A¦x,\n\ny", 0},
		{"an inch mark", "who,text\nA,5\" long\nB,6\"", "A¦5\" long ¶ B¦6\"", 0},
		{"reported speech", "who\ttext\nA\t\"Cold\" she said", "A¦\"Cold\" she said", 0},
		{"reported speech with a comma", "who,text,n\nA,\"Cold, wet\" she said,1", "A¦\"Cold, wet\" she said¦1", 1},
		{"inner quotes not doubled", "who,text,n\nA,\"she said \"no\", twice\",1", "A¦she said \"no\", twice¦1", 1},
		{"a quote never closed", "who,text\nA,\"so\nB,yes\n", "A¦\"so ¶ B¦yes", 1},
		{"a stray quote above a quoted cell", "who,text\nA,\"so\nB,\"a, b\"\n", "A¦\"so ¶ B¦a, b", 1},
		{"a stray quote before a quoted cell", "who,text\n\"A,\"a, b\"\n", "\"A¦a, b", 1},
		{"two stray quotes", "n,who,text\n1,A,\"so\n2,B,yes\n3,A,5\"\n", "1¦A¦\"so ¶ 2¦B¦yes ¶ 3¦A¦5\"", 1},
		{"two stray quotes and tabs", "who\ttext\nA\t\"so\nB\t5\"\n", "A¦\"so ¶ B¦5\"", 1},
		{"perhaps two stray quotes", "who,text\nA,\"so\nB,5\"\n", "A¦so\nB,5", 1},
		{"unquoted commas in the last column", "who,text\nA,so, 3,5\nB,and,\nA,x\nB,y", "A¦so, 3,5 ¶ B¦and, ¶ A¦x ¶ B¦y", 2},
		{"an unquoted comma before an empty cell", "who,text,n\nA,so, yes,\nB,x,1\nA,y,", "A¦so, yes¦ ¶ B¦x¦1 ¶ A¦y¦", 1},
		{"a delimiter after every row", "who,text\nA,x,\nB,y,", "A¦x ¶ B¦y", 0},
		{"R's row names", "\"who\",\"text\"\n\"1\",\"A\",\"x\"\n\"2\",\"B\",\"y\"", "A¦x ¶ B¦y", 0},
		{"a short row", "who,text,n\nA,x", "A¦x¦", 0},
		{"a guarded formula", "who,text\nA,'=1+2\nB,'tis", "A¦=1+2 ¶ B¦'tis", 0},
	} {
		table, rows, err := readAll([]byte(c.data), Options{Header: hasText})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := flatten(rows); got != c.want || table.Mended.Count != c.mended {
			t.Errorf("%s: got %q with %d mended, want %q with %d", c.name, got, table.Mended.Count, c.want, c.mended)
		}
	}
}

func TestDelimitedRefusals(t *testing.T) {
	long := strings.Repeat("x", MaxCell)
	for _, c := range []struct{ data, want string }{
		{" \n,,\n", "empty"},
		{"who,text,n\n\nA,3,5,1", "row 3: it has 4 cells and the header has 3"},
		{"who,text\nA,x" + long, "row 2: a cell is over the limit of 1 MiB"},
		{"who,text\nA,\"" + strings.Repeat("word\n", MaxCell), "row 2: a cell is over the limit of 1 MiB"},
		{"who,text\nA,x\n" + strings.Repeat(",", maxColumns), "row 3: it is over the limit of 16384 cells"},
		{"who,text\nA,x\n" + strings.Repeat(long+",", 17), "row 3: it is over the limit of 16 MiB"},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx"},
	} {
		if _, _, err := readAll([]byte(c.data), Options{Header: hasText}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.30q: got %v, want %q", c.data, err, c.want)
		}
	}
	if _, rows, err := readAll([]byte("who,text\nA,"+long), Options{}); err != nil || rows[0][1] != long {
		t.Errorf("a cell at the limit gave %v", err)
	}
}

func TestStrayQuoteInLargeFile(t *testing.T) {
	const rows = 300_000
	_, got, err := readAll([]byte("who,text\nA,\"so\n"+strings.Repeat("B,and then\n", rows)), Options{})
	if err != nil || len(got) != rows+1 {
		t.Errorf("got %d rows, %v", len(got), err)
	}
}

func TestNoHeader(t *testing.T) {
	table, rows, err := readAll([]byte("A;so, a, b\nB;yes\n"), Options{NoHeader: true})
	if err != nil || flatten(rows) != "A¦so, a, b ¶ B¦yes" || !slices.Equal(table.Header, []string{"1", "2"}) {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"gas", "é", "氷", " ", `"`, `""`, ", ", "; ", "\n", "3.5", strings.Repeat("long ", 900)}
	for i := range 200 {
		want := make([][]string, 1+random.IntN(40))
		for r := range want {
			want[r] = []string{"id", "", ""}
			for c := 1; c < 3; c++ {
				for range random.IntN(6) {
					want[r][c] += pieces[random.IntN(len(pieces))]
				}
				want[r][c] = Trim(want[r][c])
			}
		}
		var buf bytes.Buffer
		w := csv.NewWriter(&buf)
		w.Comma, w.UseCRLF = rune(",;\t|"[i%4]), i%3 == 0
		if err := w.WriteAll(append([][]string{{"id", "text", "note"}}, want...)); err != nil {
			t.Fatal(err)
		}
		if table, got, err := readAll(buf.Bytes(), Options{Header: hasText}); err != nil || table.Mended.Count > 0 || !reflect.DeepEqual(got, want) {
			t.Fatalf("case %d: got %.200q, %v; want %.200q", i, flatten(got), err, flatten(want))
		}
	}
}

// FuzzDelimited checks that a well-formed file reads as it does in encoding/csv, unless a mend was reported.
func FuzzDelimited(f *testing.F) {
	f.Add("1,A,\"x, \"\"y\"\"\nz\"\n2,B,\n")
	f.Add("1,A,\"so\n2,B,\"she said \"no\", twice\"\n3,A,\"a,b\" c,d")
	f.Fuzz(func(t *testing.T, body string) {
		table, got, err := readAll([]byte("n,who,text\n"+body), Options{Header: hasText})
		standard := csv.NewReader(strings.NewReader(body))
		standard.FieldsPerRecord = 3
		want, wantErr := standard.ReadAll()
		if wantErr != nil || !utf8.ValidString(body) || strings.ContainsFunc(body, func(r rune) bool { return r == '\'' || r < ' ' && r != '\n' }) {
			return
		}
		want = slices.DeleteFunc(want, isBlank)
		for _, cells := range want {
			for i := range cells {
				cells[i] = Trim(cells[i])
			}
		}
		if (table == nil || table.Mended.Count == 0 && err == nil) && flatten(got) != flatten(want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
