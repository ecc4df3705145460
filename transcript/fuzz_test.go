package transcript

import (
	"archive/zip"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
)

// checkPromises parses data, with options chosen by the bits of flags, and checks what callers rely on.
func checkPromises(t *testing.T, name, data string, flags uint8) {
	opt := Options{KeepRows: flags&1 != 0, Anonymize: flags&2 != 0, NoSpeakers: flags&4 != 0}
	if flags&8 != 0 {
		opt.Codebook = Russ()
	}
	f, err := Parse(t.Context(), name, []byte(data), opt)
	if err != nil {
		if strings.Contains(err.Error(), "\n") {
			t.Fatalf("the error is not one line: %q", err)
		}
		return
	}
	if len(f.Conversations) == 0 || f.Format == "" {
		t.Fatalf("an empty result was a success: %+v", f)
	}
	names, rows := map[string]bool{}, map[int]bool{}
	for _, c := range f.Conversations {
		if names[c.Name] || c.Name == "" || len(c.Turns) == 0 || slices.Contains(c.Speakers, "") || c.Vectors != nil && len(c.Vectors) != len(c.Turns) {
			t.Fatalf("bad conversation %+v", c)
		}
		names[c.Name] = true
		speakers := 0
		for _, turn := range c.Turns {
			if turn.Speaker > speakers || turn.Text == "" && c.Vectors == nil || !utf8.ValidString(turn.Text+c.Speakers[turn.Speaker]+c.Name) ||
				turn.Label() != coding.LabelOf(turn.Codes) || turn.Label() > 7 || math.IsInf(turn.Start, 0) || math.IsInf(turn.End, 0) || len(turn.Rows) == 0 {
				t.Fatalf("bad turn %+v", turn)
			}
			speakers = max(speakers, turn.Speaker+1)
			for _, row := range turn.Rows {
				if rows[row] || row < 0 || row >= f.Rows {
					t.Fatalf("row %d of %d is misplaced", row, f.Rows)
				}
				rows[row] = true
			}
		}
		if speakers != len(c.Speakers) {
			t.Fatalf("%d of %q speak", speakers, c.Speakers)
		}
	}
}

func fuzzText(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, uint8(8))
		f.Add(seed, uint8(7))
	}
	f.Fuzz(func(t *testing.T, data string, flags uint8) { checkPromises(t, name, data, flags) })
}

func FuzzTable(f *testing.F) {
	fuzzText(f, "a.csv", fixture(f, "inputs/bom-quoted.csv"), fixture(f, "inputs/semicolon-title-1252.csv"), fixture(f, "inputs/excel-unicode.txt"),
		"group,time,end,speaker,text,label\n1,2026-03-04T10:30:05+01:00,1m5s,A,x,\"3, 7\"\n2,25:07:00,\"3,725\",李明,李明好,TRUE\n,[0:04-0:09],1/2/26 4:30 pm,,z,5 - x",
		"Student,Text,No evidence,Entities,Chaining\nA,x,1,0,\nB,y,0,1.0,x")
}

func FuzzLines(f *testing.F) {
	fuzzText(f, "a.txt", fixture(f, "inputs/otter.txt"), fixture(f, "inputs/named-lines.txt"), fixture(f, "exports/atrain-timestamps.txt"),
		fixture(f, "exports/f4-marks.txt"), fixture(f, "exports/meet-markdown.md"), "01  TEA:  so\n02        we:t #00:00:04-2#\n03 → MAY:  x\n04  TEA: y",
		"1. **Mei:** so\nzoe (00:04):\nNote: x\n10:30:05 From A to Everyone: hi\nMei\t[0:09] y\n[Mei] 0:10\n00:00:11\n李明：好")
}

func FuzzCues(f *testing.F) {
	fuzzText(f, "a.vtt", fixture(f, "inputs/teams.vtt"), fixture(f, "inputs/zoom.vtt"), fixture(f, "inputs/bom.srt"),
		"WEBVTT\n\n1 \"Mei\" (12)\n0:01.0 --> 0:02.0 a:b\n<v.x A>a<br><i>b</i><v B>&#233;\n\n0:03.0 --> 0:04.0\n- A: x\n[SPEAKER_01] y")
}

func FuzzJSON(f *testing.F) {
	fuzzText(f, "a.json", fixture(f, "inputs/rows.jsonl"),
		`{"speaker":{"0":"A"},"text":["x"]}`,
		`{"text":"a","segments":[{"start":NaN,"end":1,"text":"a","words":[{"word":"a","speaker":"S"}],"label":[3,7]}]}`,
		`[{"id":"c","messages":[{"speaker":{"name":"A"},"text":"x","timestamp":[1,2]}]},{"b":[{"speaker":"B","text":"y","offsets":{"from":1}}]}]`)
}

func FuzzELAN(f *testing.F) {
	fuzzText(f, "a.eaf", fixture(f, "inputs/elan.eaf"), fixture(f, "exports/elan-timed-labels.eaf"), layeredELAN)
}

func FuzzEditors(f *testing.F) {
	fuzzText(f, "a", fixture(f, "tools/exmaralda.exb"), fixture(f, "tools/noscribe.html"), fixture(f, "tools/otranscribe.otr"), fixture(f, "tools/noscribe-overlaps.vtt"),
		fixture(f, "tools/transana.txt"), fixture(f, "tools/premiere.txt"), fixture(f, "tools/zoom-chat-reactions.txt"), fixture(f, "tools/whisper-cpp.txt"))
}

func FuzzTeamsPane(f *testing.F) { fuzzText(f, "a.txt", fixture(f, "exports/teams-pane.txt")) }

func FuzzCHAT(f *testing.F) { fuzzText(f, "a.cha", fixture(f, "exports/talkbank.cha"), codedCHAT) }

func FuzzTextGrid(f *testing.F) {
	fuzzText(f, "a.TextGrid", fixture(f, "exports/praat.TextGrid"), shortTextGrid([]string{"speaker", "0 2 A"}, []string{"words", "0 1 a", "1 2 b"}, []string{"label", "0 1 3"}))
}

func FuzzServices(f *testing.F) {
	fuzzText(f, "a.json", append(slices.Sorted(maps.Values(serviceFiles)), writers["aws.json"]([]spoken{{"A", 1, "a b"}, {"B", 2, "c"}}))...)
}

func FuzzWord(f *testing.F) {
	f.Add(paragraphs("Title", "Zoë Park   0:04\nWhy?", "Mei   0:09\nSo."), uint8(2))
	f.Add(paragraphs("0:0:4.0 --> 0:0:5.0\nZoë Park\nWhy?"), uint8(0))
	f.Add(wordTable([]string{"Speaker", "Text"}, []string{"A", "x"})+`<w:del><w:t>x</w:t></w:del><w:gridSpan w:val="2"/><w:tab/>`, uint8(8))
	f.Add(`<w:t>A: </w:t><m:oMath><m:f><m:num><m:t>1</m:t></m:num></m:f><m:d><m:dPr><m:begChr m:val="["/></m:dPr></m:d></m:oMath>`+
		`<w:sym w:font="Symbol" w:char="F0AE"/><w:vertAlign w:val="superscript"/><w:t>2</w:t><w:p/>`, uint8(2))
	f.Fuzz(func(t *testing.T, body string, flags uint8) { checkPromises(t, "a.docx", docx(body), flags) })
}

// FuzzArrays changes the arrays inside an archive, where its checksums do not stop the changes.
func FuzzArrays(f *testing.F) {
	layouts := [][]string{{"observations", "speaker_indices", "texts"}, {"X", "Y", "unused"}}
	for i, name := range []string{"observations", "ragged", "observations-objects", "stacked"} {
		data := fixture(f, "arrays/"+name+".npz")
		archive, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
		if err != nil {
			f.Fatal(err)
		}
		var parts [3][]byte
		for j, array := range layouts[i%2] {
			parts[j], _ = fs.ReadFile(archive, array+".npy")
		}
		f.Add(string(parts[0]), string(parts[1]), string(parts[2]), uint8(8|i%2<<4))
	}
	f.Fuzz(func(t *testing.T, a, b, c string, flags uint8) {
		names := layouts[flags>>4&1]
		checkPromises(t, "a.npz", string(ziptest.Store(map[string]string{names[0] + ".npy": a, names[1] + ".npy": b, names[2] + ".npy": c})), flags)
	})
}
