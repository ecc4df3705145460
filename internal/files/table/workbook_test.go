package table

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
	"github.com/mechtrace/mechtrace/internal/setting"
)

func workbookParts(rows, shared, format string) map[string]string {
	return map[string]string{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="/xl/s.xml"/></Relationships>`,
		"xl/s.xml":                   `<worksheet><sheetData><row><c t="str"><v>text</v></c></row>` + rows + `</sheetData></worksheet>`,
		"xl/sharedStrings.xml":       `<sst>` + shared + `</sst>`,
		"xl/styles.xml":              `<s><numFmt numFmtId="164" formatCode="` + format + `"/><cellXfs><xf/><xf numFmtId="164"/></cellXfs></s>`,
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, f *excelize.File) []byte {
	t.Helper()
	buf, err := f.WriteToBuffer()
	must(t, err)
	return buf.Bytes()
}

func TestCells(t *testing.T) {
	const shared = `<si><r><t>so </t></r><r><rPr/><t>co&amp;ld</t></r><rPh><t>guide</t></rPh></si><si><t>a_x000D_&#10;b _x005F_x0041_</t></si>`
	for _, c := range []struct{ cell, format, want string }{
		{`<c t="s"><v>0</v></c>`, "", "so co&ld"},
		{`<c t="s"><v>1</v></c>`, "", "a\nb _x0041_"},
		{`<c t="inlineStr"><is><t>inline</t></is></c>`, "", "inline"},
		{`<c t="b"><v>1</v></c>`, "", "TRUE"},
		{`<c><f>1+2</f><v>3.0</v></c>`, "", "3"},
		{`<c t="e"><f>-so cold</f><v>#NAME?</v></c>`, "", "-so cold"},
		{`<c><v>0.30000000000000004</v></c>`, "", "0.3"},
		{`<c s="1"><v>1234.5</v></c>`, "#,##0 &quot;days&quot;;[Red]0", "1234.5"},
		{`<c s="1"><v>0.07</v></c>`, "0%", "7%"},
		{`<c s="1"><v>5</v></c>`, "&quot;$&quot;#,##0_)", "$5"},
		{`<c s="1"><v>1.75</v></c>`, "# ?/?", "1 3/4"},
		{`<c s="1"><v>0.4375</v></c>`, "h:mm", "10:30"},
		{`<c s="1"><v>0.6875</v></c>`, "[$-409]h:mm\\ AM/PM", "4:30 PM"},
		{`<c s="1"><v>0.043113425925926</v></c>`, "mm:ss", "1:02:05"},
		{`<c s="1"><v>0.000052083333333</v></c>`, "mm:ss.0", "0:00:04.5"},
		{`<c s="1"><v>1.046527777777778</v></c>`, "[h]:mm:ss", "25:07:00"},
		{`<c s="1"><v>1.046527777777778</v></c>`, "yyyy-mm-dd h:mm:ss", "25:07:00"},
		{`<c s="1"><v>46085.4375</v></c>`, "d/m/yy h:mm", "2026-03-04 10:30"},
		{`<c s="1"><v>46085</v></c>`, "d\\-mmm", "4-Mar"},
	} {
		_, rows, err := readAll(ziptest.Store(workbookParts("<row>"+c.cell+"</row>", shared, c.format)), Options{})
		if got := flatten(rows); err != nil || got != c.want {
			t.Errorf("%s as %q: got %q, %v; want %q", c.cell, c.format, got, err, c.want)
		}
	}
}

func TestSheets(t *testing.T) {
	f := excelize.NewFile()
	for _, s := range [][2]string{{"Sheet1", "about"}, {"One", "text"}, {"Old", "text"}, {"Blank", ""}, {"Two", "text"}} {
		_, err := f.NewSheet(s[0])
		must(t, err)
		must(t, f.SetCellStr(s[0], "B3", s[1]))
	}
	must(t, f.SetSheetVisible("Old", false))
	for sheet, want := range map[string]string{"": "One Two ", "old": "Old ", "Three": `--sheet takes one of "Sheet1", "One"`} {
		tables, err := Open(Bytes(saved(t, f)), Options{Header: hasText, Sheet: sheet})
		got := ""
		for _, table := range tables {
			got += table.Sheet + " "
		}
		if got != want && (err == nil || !strings.Contains(setting.ForCommand(err), want)) {
			t.Errorf("--sheet %q: got %q, %v", sheet, got, err)
		}
	}
}

func TestWorkbookRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"gas", "é", "😀", " ", `"`, "<b>", "&amp;", "\n", "=", "007"}
	for i := range 20 {
		f := excelize.NewFile()
		must(t, f.SetSheetRow("Sheet1", "A2", &[]any{"n", "text", "note"}))
		var want [][]string
		for r, n := 3, random.IntN(60); r < 4+n; r += 1 + random.IntN(2) {
			cells := []string{fmt.Sprint(float64(r) / 8), "", ""}
			for range random.IntN(8) {
				cells[1+random.IntN(2)] += pieces[random.IntN(len(pieces))]
			}
			must(t, f.SetSheetRow("Sheet1", fmt.Sprint("A", r), &[]any{float64(r) / 8, cells[1], cells[2]}))
			want = append(want, []string{cells[0], Trim(cells[1]), Trim(cells[2])})
		}
		if _, got, err := readAll(saved(t, f), Options{Header: hasText}); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("case %d: got %q, %v; want %q", i, got, err, want)
		}
	}
}

func TestWorkbookRefusals(t *testing.T) {
	long := "<si><t>" + strings.Repeat("x", MaxCell) + "</t></si>"
	const useShared = `<row><c t="s"><v>0</v></c></row>`
	whole := ziptest.Store(workbookParts(useShared, long, ""))
	for _, c := range []struct {
		data []byte
		want string
	}{
		{whole[:len(whole)/2], "damaged or cut short"},
		{ziptest.Claiming(workbookPart, "<a/>", 3<<30), "limit of 2 GiB"},
		{ziptest.Store(workbookParts(strings.Repeat(useShared, 2100), long, "")), "limit of 2 GiB"},
		{ziptest.Deflate(workbookParts(strings.Repeat("<row/>", 12<<20), "", "")), "250 times its size"},
		{ziptest.Store(workbookParts(useShared, strings.Replace(long, "x", "xx", 1), "")), "row 2: a cell is over the limit of 1 MiB"},
		{ziptest.Store(workbookParts(useShared, "", "")), "row 2: a cell is damaged"},
		{ziptest.Store(workbookParts(`<row><c r="ZZZZZZZZZZZZZZ1"/></row>`, "", "")), "a cell is damaged"},
		{ziptest.Store(workbookParts(strings.Repeat("<a>", 1000), "", "")), "nested past the limit"},
		{ziptest.Store(map[string]string{"a.csv": "text"}), "not an Excel workbook"},
	} {
		if _, _, err := readAll(c.data, Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="3"><c r="A3" t="s"><v>0</v></c><c t="b"><v>1</v></c></row><row><c s="1"><v>46085.5</v></c></row>`,
		`<si><r><t>a_x000D_</t></r><rPh><t>b</t></rPh></si>`, `[$-409]d\-mmm h:mm AM/PM`)
	f.Add(`<row><c s="1"><f>-a</f><v>1.75</v></c></row>`, "", "# ?/?")
	f.Fuzz(func(t *testing.T, rows, shared, format string) {
		_, got, _ := readAll(ziptest.Store(workbookParts(rows, shared, format)), Options{})
		for _, cells := range got {
			if len(cells) == 0 || !utf8.ValidString(cells[0]) || cells[0] != Trim(cells[0]) {
				t.Errorf("got the row %q", cells)
			}
		}
	})
}
