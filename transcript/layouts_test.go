package transcript

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
)

// A drawer makes the choices that turn one conversation into a layout.
type drawer struct{ *rand.Rand }

func pick[T any](d drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func (s spoken) end() float64 { return s.Start + math.Ceil(float64(len(s.Text))/14) }

// talk is said at a real pace, so that its unit of time can be told.
func (d drawer) talk() []spoken {
	names := pick(d, []string{"Ms. O'Neil", "Zoë Park", "Ibrahim"}, []string{"T", "S1", "SN"}, []string{"id1", "id2", "id3"},
		[]string{"SPEAKER_00", "SPEAKER_01", "SPEAKER_02"}, []string{"speaker 0", "speaker 1", "speaker 2"}, []string{"Teacher", "Park, Zoë", "李明"})
	sentences := []string{"Why does the can get cold?", "The gas expands, so it cools.", "Note: we began at 10:30 today.", "It is 4 °C - or less.",
		"[laughs] That can't be right!", "So p < 2 & q > 1 (I think).", "Yes, it does.", `She said "warm it up" twice.`}
	turns, speaker, start := make([]spoken, 6+d.IntN(10)), 0, float64(d.IntN(3500))
	for i := range turns {
		turns[i] = spoken{names[speaker], start, pick(d, sentences...)}
		speaker, start = (speaker+1+d.IntN(2))%3, turns[i].end()+float64(1+d.IntN(3))
	}
	return turns
}

func clockOf(seconds float64) string { return spoken{Start: seconds}.clock() }

func (d drawer) lines(turns []spoken) string {
	form, to := pick(d, "%s", "%s.000", "%s,000", "%s:00", "%s:000"), pick(d, "", "", " - ", " --> ", "–")
	bracket := pick(d, "%s", "[%s]", "(%s)", "{%s}", "<%s>")
	stamp := func(s spoken) string {
		text := fmt.Sprintf(form, s.clock())
		if to != "" {
			text += to + fmt.Sprintf(form, clockOf(s.end()))
		}
		return fmt.Sprintf(bracket, text)
	}
	pattern := pick(d, "T N: X", "T\tN\tX", "T (N) X", "T [N] X", "T [N]: X", "T - N - X", "T | N | X", "T N\nX", "T\nN\nX", "T\nN: X", "T <N> X",
		"N: T X", "N:\tT\tX", "N\tT\tX", "N T: X", "N T X", "N - T - X", "N | T | X", "N, T: X", "[N] T X", "N  T\nX", "N T\nX", "N\nT\nX", "N\nT X", "N T:\nX")
	if d.IntN(8) == 0 {
		pattern, bracket = pick(d, "[N T] X", "[T N] X", "(N, T) X"), "%s"
	}
	gap := pick(d, "\n", "\n\n")
	return pick(d, "", "Lab notes, week 2\n\n") + each(turns, func(_ int, s spoken) string {
		return strings.NewReplacer("T", stamp(s), "N", s.Speaker, "X", s.Text).Replace(pattern) + gap
	})
}

// timing draws the names and the unit of a start and its end.
func (d drawer) timing(nested bool) func(start, end float64) map[string]any {
	keys := pick(d, [2]string{"start", "end"}, [2]string{"startTime", "endTime"}, [2]string{"begin", "stop"}, [2]string{"from", "to"},
		[2]string{"offset", "duration"}, [2]string{"start_time", "duration"}, [2]string{"onset", "offset"}, [2]string{"time", "duration"})
	type unit struct {
		suffix string
		write  func(float64) any
	}
	per := func(n float64) func(float64) any { return func(t float64) any { return int64(math.Round(t * n)) } }
	units := []unit{{"", func(t float64) any { return t }}, {"", per(100)}, {"", per(1000)}, {"", per(1e7)}, {"_ms", per(1000)}, {"InTicks", per(1e7)}, {"_ns", per(1e9)},
		{"", func(t float64) any { return fmt.Sprintf("PT%dM%.2fS", int(t)/60, math.Mod(t, 60)) }}, {"", func(t float64) any { return fmt.Sprintf("%.3fs", t) }}}
	if nested {
		units = append(units, unit{"", func(t float64) any {
			return map[string]any{"seconds": fmt.Sprint(int(t)), "nanos": int(math.Mod(t, 1) * 1e9)}
		}})
	}
	u := pick(d, units...)
	if keys[0] == "onset" && nested {
		keys[1] = "end"
	}
	return func(start, end float64) map[string]any {
		if keys[1] == "duration" {
			end -= start
		}
		return map[string]any{keys[0] + u.suffix: u.write(start), keys[1] + u.suffix: u.write(end)}
	}
}

func (d drawer) speechJSON(turns []spoken) string {
	timed, speakerKey := d.timing(true), pick(d, "speaker", "speaker_id", "speakerLabel", "spk")
	byWord, apart, ranked := d.IntN(2) == 0, d.IntN(2) == 0, d.IntN(4) == 0
	list, textKey := pick(d, "segments", "phrases", "entries", "items"), pick(d, "text", "transcript", "content")
	if byWord {
		list, textKey = pick(d, "words", "items", "pieces"), pick(d, "word", "text", "content")
	}
	var said, spans []any
	for _, s := range turns {
		pieces := []string{s.Text}
		if byWord {
			pieces = strings.Fields(s.Text)
		}
		step := math.Floor((s.end()-s.Start)/float64(len(pieces))*100) / 100
		for i, piece := range pieces {
			item := timed(s.Start+float64(i)*step, s.Start+float64(i+1)*step)
			if item[textKey] = piece; ranked {
				item["alternatives"] = []any{map[string]any{textKey: piece}, map[string]any{textKey: "wrong"}}
				delete(item, textKey)
			}
			if said = append(said, item); !apart {
				item[speakerKey] = s.Speaker
			}
		}
		span := timed(s.Start, s.end())
		span[speakerKey] = s.Speaker
		spans = append(spans, span)
	}
	file := map[string]any{list: said, "language": "en", "text": each(turns, func(_ int, s spoken) string { return s.Text + " " })}
	for range d.IntN(3) {
		file = map[string]any{pick(d, "result", "output", "data"): file, "id": 7}
	}
	if apart {
		file[pick(d, "speakers", "diarization", "speaker_labels")] = pick[any](d, spans, map[string]any{"segments": spans})
	}
	return asJSON(file)
}

func (d drawer) table(turns []spoken) string {
	timed, comma, qualified := d.timing(false), pick(d, ",", ";", "\t"), pick(d, "%s", "%s_x", "%s.1", "talk.%s", "%s (clean)")
	header := []string{fmt.Sprintf(qualified, "Speaker"), fmt.Sprintf(qualified, pick(d, "Text", "Utterance"))}
	var keys []string
	for key := range timed(0, 0) {
		keys = append(keys, key)
	}
	if keys[0] > keys[1] {
		keys[0], keys[1] = keys[1], keys[0]
	}
	header = append(header, fmt.Sprintf(qualified, keys[0]), fmt.Sprintf(qualified, keys[1]))
	return strings.Join(header, comma) + "\n" + each(turns, func(_ int, s spoken) string {
		times := timed(s.Start, s.end())
		return fmt.Sprintf(`"%[2]s"%[1]s"%[3]s"%[1]s%[4]v%[1]s%[5]v`+"\n", comma, s.Speaker, strings.ReplaceAll(s.Text, `"`, `""`), times[keys[0]], times[keys[1]])
	})
}

func (d drawer) marked(turns []spoken) string {
	switch d.IntN(3) {
	case 0:
		return "Top of Form\n" + d.lines(turns) + "\nBottom of Form\n"
	case 1:
		return "WEBVTT\n\n" + each(turns, func(_ int, s spoken) string {
			over := pick(d, "", "//")
			return fmt.Sprintf("%s.000 --> %s.000\n<v %s%s>%[3]s%[4]s: %s%[3]s\n\n", s.clock(), clockOf(s.end()), over, s.Speaker, xmlText.Replace(s.Text))
		})
	}
	lead := pick(d, "%s From %s To Everyone:\n\t", "%s From %s to Everyone:\n\t", "%s\t%s:\t")
	return each(turns, func(_ int, s spoken) string {
		return fmt.Sprintf(lead, s.clock(), s.Speaker) + pick(d, "", "Replying to \"Why does the can...\"\n\n\t") + s.Text + "\n" +
			pick(d, "", fmt.Sprintf(lead, s.clock(), turns[0].Speaker)+pick(d, `Reacted to "So..." with 👍`, `Removed a 👍 reaction from "So..."`)+"\n")
	})
}

func (d drawer) edited(turns []spoken) string {
	ids := map[string]int{}
	for _, s := range turns {
		if ids[s.Speaker] == 0 {
			ids[s.Speaker] = len(ids) + 1
		}
	}
	all := func(format string) string { // with the id, name, start, end, text and clock of each turn
		return each(turns, func(_ int, s spoken) string {
			text := strings.ReplaceAll(xmlText.Replace(s.Text), "\n", " ")
			return strings.NewReplacer("ID", fmt.Sprint("s", ids[s.Speaker]), "NAME", s.Speaker, "START", fmt.Sprint(s.Start), "END", fmt.Sprint(s.end()),
				"TEXT", text, "CLOCK", s.clock(), "MS", fmt.Sprint(int(s.Start*1000))).Replace(format)
		})
	}
	timeline := all(`<tli id="tSTART" time="START"/><tli id="tEND" time="END"/>`)
	switch d.IntN(8) {
	case 0: // noScribe, with its timestamps off
		return "<html><body><p>Lab</p>" + all(`<p><a name="ts_MS_0_ID">NAME: TEXT</a></p>`) + "</body></html>"
	case 1: // oTranscribe
		return asJSON(map[string]any{"text": all(`<p><span class="timestamp" data-timestamp="START">CLOCK</span>&nbsp;<b>NAME:</b> TEXT<br/></p>`), "media": "a.mp3"})
	case 2: // NVivo
		return "<table><tr><th></th><th>Timespan</th><th>Content</th><th>Speaker</th></tr>" + all("<tr><td>1</td><td>CLOCK.0 - CLOCK.5</td><td><p>TEXT</p></td><td>NAME</td></tr>") + "</table>"
	case 3: // Transcriber
		return `<?xml version="1.0"?><!DOCTYPE Trans SYSTEM "trans-14.dtd"><Trans><Speakers>` + all(`<Speaker id="ID" name="NAME"/>`) + `</Speakers><Episode><Section startTime="0">` +
			all("<Turn speaker=\"ID\" startTime=\"START\" endTime=\"END\">\n<Sync time=\"START\"/>\nTEXT\n<Event desc=\"b\"/></Turn>") + "</Section></Episode></Trans>"
	case 4: // FOLKER
		return "<folker-transcription><speakers>" + all(`<speaker speaker-id="ID" name="NAME"/>`) + "</speakers>" + timeline +
			all(`<contribution speaker-reference="ID" start-reference="tSTART" end-reference="tEND"><unparsed>TEXT</unparsed></contribution>`) + "</folker-transcription>"
	case 5: // TEI
		return `<TEI xmlns="x">` + all(`<person xml:id="ID" n="NAME"/><when xml:id="tSTART" interval="START"/>`) + all(`<u who="#ID" start="#tSTART">TEXT<note>aside</note></u>`) + "</TEI>"
	case 6: // Transana
		return each(turns, func(_ int, s spoken) string {
			return fmt.Sprintf("¤<%.0f>(%s.0) %s: %s\n\n", s.Start*1000, s.clock(), s.Speaker, s.Text)
		})
	}
	escape := strings.NewReplacer(",", `\,`, "(", `\(`, ")", `\)`, "-", `\-`)
	return string(ziptest.Store(map[string]string{"project": "name: a", "db": "#4\ntalk (MATRIX,true,)-speaker|NOMINAL,content|NOMINAL\n" + each(turns, func(_ int, s spoken) string {
		return fmt.Sprintf("%s:000,%s:000,(%s,%s)\n", s.clock(), clockOf(s.end()), escape.Replace(s.Speaker), escape.Replace(s.Text))
	}) + "look (MATRIX,true,)-code01|NOMINAL\n00:00:01:000,00:00:02:000,(left)\n"}))
}

func TestGeneratedLayoutsReadBackOrAreRefused(t *testing.T) {
	const cases = 300
	for kind, write := range map[string]func(drawer, []spoken) string{
		"lines": drawer.lines, "speech JSON": drawer.speechJSON, "table": drawer.table, "tools' marks": drawer.marked, "editors' files": drawer.edited,
	} {
		refused, misread := 0, 0
		for seed := range uint64(cases) {
			d := drawer{rand.New(rand.NewPCG(seed, 30))}
			turns := d.talk()
			data := write(d, turns)
			f, err := Parse(t.Context(), "a", []byte(data), Options{})
			if got := brief(f.Conversations...); err != nil && strings.Contains(err.Error(), "speaker") {
				refused++
				t.Logf("%s, seed %d: %v\n%.200s", kind, seed, err, data)
			} else if got != briefOf(turns) {
				if misread++; misread < 5 {
					t.Errorf("%s, seed %d:\n%.260s\ngot  %.200s, %v\nwant %.200s", kind, seed, data, got, err, briefOf(turns))
				}
			}
		}
		if misread > 0 || refused*50 > cases {
			t.Errorf("%s: of %d, %d were misread and %d refused", kind, cases, misread, refused)
		}
	}
}

func TestUnitsOfTime(t *testing.T) {
	const said = "the gas expands and so it cools"
	rows := func(header string, cells ...string) string {
		return "speaker,text," + header + "\nA," + said + "," + cells[0] + "\nB," + said + "," + cells[1] + "\nA," + said + "," + cells[2]
	}
	want := func(a, b, c float64) string {
		return fmt.Sprintf("A@%v: %s | B@%v: %[2]s | A@%[4]v: %[2]s", a, said, b, c)
	}
	runCases(t, "a.csv", []parseCase{
		{name: "frames with their rate", data: rows("start_frame,fps", "25,25", "100,25", "250,25"), want: want(1, 4, 10)},
		{name: "frames without one", data: rows("start_frame", "25", "100", "250"), want: "A: " + said + " | B: " + said + " | A: " + said, warning: "3 times could not be read"},
		{name: "starts in milliseconds", data: rows("start", "1000", "9000", "16000"), want: want(1, 9, 16), warning: "converted"},
		{name: "excerpts far apart", data: rows("start", "100", "400", "900"), want: want(100, 400, 900), warning: "lie far apart"},
		{name: "the recording's duration", data: rows("start,duration", "1,2700", "4,2700", "9,2700"), want: want(1, 4, 9)},
		{name: "an offset in characters", data: rows("offset", "0", "31", "62"), want: "A: " + said + " | B: " + said + " | A: " + said},
		{name: "Unix time in microseconds", data: rows("time", "1772600000000000", "1772600004000000", "1772600009000000"), want: want(0, 4, 9)},
	})
}

func TestNamesWithoutTimes(t *testing.T) {
	runCases(t, "a.txt", []parseCase{
		{name: "dashes", data: "Mei - Why?\nZoë - It is cold - or wet.\nMei - Oh.", want: "Mei: Why? | Zoë: It is cold - or wet. | Mei: Oh."},
		{name: "a note among bracketed names", data: "[id1] Why?\n[laughs] so\n\n[id2] Ice.\n\n[id1] Oh.", want: "id1: Why? [laughs] so | id2: Ice. | id1: Oh."},
		{name: "a dash within a name", data: "Mei - Group 2: Why?\nZoë - Group 2: So.\nMei - Group 2: Oh.", want: "Mei - Group 2: Why? | Zoë - Group 2: So. | Mei - Group 2: Oh."},
		{name: "an overlap within a turn", data: "S00: It is //S01: [00:00:05] Yes.// cold.\nS01: So.", want: "S00: It is | S01@5: Yes. | S00: cold. | S01: So."},
		{name: "a table with no known header", data: "Wer;Zug;Was\nMei;Frage: offen;Warum\nZoë;Antwort: kurz;Darum\nMei;Frage: offen;Wie", err: `"Wer", "Zug", "Was"`},
		{name: "a table with no header", data: "Mei:;00:00:04;Why?\nZoë:;00:00:09;So.\nMei:;00:00:12;Oh.\n", err: "--no-header"},
		{name: "a column after the text", data: "Mei:\t00:00:04\tWhy?\task\nZoë:\t00:00:09\tSo.\ttell", err: "--no-header"},
		{name: "a no-break space in a voice tag", data: "WEBVTT\n\n00:04.000 --> 00:05.000\n<v\u00a0Mei>Why?", want: "Mei@4: Why?"},
		{name: "a glossary", data: "Light - a wave that we see\nHeat - energy that moves\nSound - a wave in air", err: "--no-speakers"},
		{name: "sounds in captions", data: "0:04.000 --> 0:05.000\n[Music] so today\n\n0:06.000 --> 0:07.000\nwe look\n\n0:08.000 --> 0:09.000\n[Applause] thanks", err: "--no-speakers"},
		{name: "numbers in brackets", data: "[4.5] Mei: Why?\n(2) Zoë: [0.4] Ice.", want: "Mei@4.5: Why? | Zoë: [0.4] Ice."},
		{name: "a range of whole numbers", data: "[1500 - 4200] Mei: Why is it cold?\n[5000 - 7100] Zoë: It has ice in it.", want: "Mei@1.5: Why is it cold? | Zoë@5: It has ice in it.", warning: "converted"},
		{name: "reactions under a message", data: "10:05:05 From Mei to Everyone:\n\tWhy?\n\tZoë:👍\n10:05:09 From Zoë to Everyone:\n\tReplying to \"Why?\":\n\tIce.", want: "Mei@36305: Why? | Zoë@36309: Ice."},
		{name: "a time in an object", data: `[{"speaker": "A", "words": [{"text": "Why", "start_timestamp": {"relative": 1.5}}, {"text": "so"}]}]`, want: "A@1.5: Why so"},
		{name: "two speakers' columns", data: "Speaker_x,Speaker_y,Text\nMei,Zoë,Why?\nZoë,Mei,So.", err: `both "Speaker_x" (column 1) and "Speaker_y" (column 2)`},
		{name: "two who speak at once in Transcriber", want: "Mei@1: Why | Zoë@1: So | Mei@3: Oh", data: `<Trans><Speaker id="a" name="Mei"/><Speaker id="b" name="Zoë"/>
			<Turn speaker="a b" startTime="1"><Sync time="1"/><Who nb="1"/>Why<Who nb="2"/>So<Sync time="3"/><Who nb="1"/>Oh</Turn></Trans>`},
	})
}

// The layout is that of other programs: CRLF, a mark before the text, GUIDs in braces, and codes under codes.
func TestAnotherProgramsProject(t *testing.T) {
	selection := func(start, end int, user, code string) string {
		return fmt.Sprintf(`<PlainTextSelection startPosition="%d" endPosition="%d" creatingUser="%s"><Coding><CodeRef targetGUID="%s"/></Coding></PlainTextSelection>`, start, end, user, code)
	}
	data := string(ziptest.Store(map[string]string{
		"Study.qde": `<Project><Users><User guid="{U1}" name="Ann"/><User guid="u2" name="Bo"/></Users><CodeBook><Codes><Code guid="c0" name="Reasoning">
			<Code guid="c1" name="Cause"><Code guid="c2" name="Heat"/></Code></Code><Code guid="c3" name="Joke"/></Codes></CodeBook><Sources>
			<TextSource name="Monday" plainTextPath="internal://a.txt">` + selection(20, 26, "u1", "c2") + selection(13, 40, "u2", "c1") + selection(0, 4, "u1", "c3") + `</TextSource>
			<TextSource name="Memo"><PlainTextContent>We met.</PlainTextContent></TextSource>
			<AudioSource name="Friday"><Transcript><PlainTextContent>Mei: How?
Zoë: Gas.</PlainTextContent><SyncPoint guid="p1" position="10" timeStamp="4000"/><SyncPoint guid="p2" position="19"/>
			<TranscriptSelection fromSyncPoint="p1" toSyncPoint="p2"><Coding creatingUser="u1"><CodeRef targetGUID="c1"/></Coding></TranscriptSelection></Transcript></AudioSource></Sources></Project>`,
		"Sources/a.txt": "\ufeffMei: Why 🦊?\r\n\r\nZoë: It is cold.\r\nMei: Oh, I see it now.",
	}))
	book := NewPlainCodebook("", Class{Name: "None", Codes: []string{""}}, Class{Name: "Cause"})
	const want = "[Monday] | Mei#0: Why 🦊? | Zoë#1: It is cold. | Mei#0: Oh, I see it now. | [Friday] | Mei#0: How? | Zoë@4#1: Gas."
	runCases(t, "a.qdpx", []parseCase{
		{name: "other codes", data: data, opt: Options{Codebook: book}, want: want, warning: `"Joke"`},
		{name: "other sources", data: data, opt: Options{Codebook: book}, want: want, warning: `"Memo"`},
	})
	got := mustParse(t, "a.qdpx", data, Options{Codebook: book}).Conversations[0].Turns[1].Annotations
	if !slices.Equal(got, []Annotation{{Coder: "Ann", Codes: 2}, {Coder: "Bo", Codes: 2}}) {
		t.Errorf("got %v", got)
	}
}

func TestAFolderGivesItsEditorsPagesButNotOurs(t *testing.T) {
	files, err := Read(t.Context(), []string{folder(t, map[string]string{
		"lab.html": fixture(t, "tools/noscribe.html"), "consent.html": "<html><p>Please sign below.</p></html>",
		"report.html": `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'"><p>Mei: Why?<p>Zoë: So.`,
	})}, Options{})
	if err != nil || len(files) != 1 || files[0].Conversations[0].Name != "lab" {
		t.Errorf("got %d files, %v", len(files), err)
	}
}
