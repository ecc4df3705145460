package transcript

import (
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
)

func wordTable(rows ...[]string) string {
	body := "<w:tbl>"
	for _, cells := range rows {
		body += "<w:tr>"
		for _, cell := range cells {
			body += "<w:tc>" + paragraphs(strings.Split(cell, "\n")...) + "</w:tc>"
		}
		body += "</w:tr>"
	}
	return body + "</w:tbl>"
}

func TestWord(t *testing.T) {
	runCases(t, "a.docx", []parseCase{
		{name: "plain", data: docx(paragraphs("Week 2", "Mei: Why?", "Zoë: It expands", "and cools.")), want: "Mei: Why? | Zoë: It expands and cools."},
		{name: "older Teams", data: docx(paragraphs("0:0:4.0 --> 0:0:5.0\nPark, Zoë\nNote: it is cold", "0:0:9.0 --> 0:0:9.5\nMei\n42")),
			want: "Park, Zoë@4: Note: it is cold | Mei@9: 42"},
		{name: "a table", data: docx(paragraphs("Week 2") + wordTable([]string{"Speaker", "Utterance", "Code"}, []string{"Mei", "Why?\nHow?", "1"})),
			opt: Options{Codebook: Russ()}, want: "Mei#1: Why? How?"},
		{name: "a table of who took part", data: docx(wordTable([]string{"Name", "Comment"}, []string{"Mei", "new"}) + paragraphs("Mei: Why?", "Zoë: So.", "Mei: Oh.")),
			want: "Mei: Why? | Zoë: So. | Mei: Oh.", warning: "a table"},
		{name: "a table with no header", data: docx(wordTable([]string{"0:04", "Mei", "Why?"}, []string{"0:09", "Zoë:", "So: cold"})),
			want: "Mei@4: Why? | Zoë@9: So: cold"},
		{name: "runs, tabs and tracked changes", data: docx(`<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>M</w:t></w:r><w:r><w:t>ei</w:t><w:tab/></w:r>` +
			`<w:del><w:r><w:delText>hot</w:delText><w:br/></w:r></w:del><w:ins><w:r><w:t>ice</w:t><w:noBreakHyphen/><w:t>cold</w:t></w:r></w:ins>` +
			`<w:drawing><w:t>a text box</w:t></w:drawing></w:p>`), want: "Mei: ice-cold"},
		{name: "empty", data: docx("<w:p/>"), err: "empty"},
		{name: "prose", data: docx(paragraphs("Consent form", "Please sign below.")), err: "--no-speakers"},
		{name: "too large", data: string(ziptest.Claiming("word/document.xml", "<a/>", 3<<30)), err: "limit of 2 GiB"},
		{name: "larger than it claims", data: string(ziptest.Claiming("word/document.xml", paragraphs("Mei: Why?"), 4)), err: "damaged"},
		{name: "a long paragraph", data: docx(paragraphs(strings.Repeat("word ", 1<<18))), err: "limit of 1 MiB"},
		{name: "deep", data: docx(strings.Repeat("<w:tbl>", 300)), err: "nested past the limit"},
		{name: "a password", data: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", err: "password"},
	})
}

const layeredELAN = `<?xml version="1.0"?><ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1500"/><TIME_SLOT TIME_SLOT_ID="t2"/><TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="4000"/></TIME_ORDER>
<TIER TIER_ID="ref@Zoë"><ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="t3" TIME_SLOT_REF2="t3"><ANNOTATION_VALUE>001</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER>
<TIER TIER_ID="tx@Zoë" PARENT_REF="ref@Zoë"><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a"><ANNOTATION_VALUE>So.</ANNOTATION_VALUE></REF_ANNOTATION></TIER>
<TIER TIER_ID="code@Zoë" PARENT_REF="tx@Zoë"><REF_ANNOTATION ANNOTATION_ID="c" ANNOTATION_REF="b"><ANNOTATION_VALUE>Chaining</ANNOTATION_VALUE></REF_ANNOTATION></TIER>
<TIER TIER_ID="talk" PARTICIPANT="Mei"><ALIGNABLE_ANNOTATION ANNOTATION_ID="d" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2"><ANNOTATION_VALUE>Why?</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="e" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3"><ANNOTATION_VALUE>How?</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER>
<TIER TIER_ID="gesture" PARTICIPANT="Mei"><ALIGNABLE_ANNOTATION ANNOTATION_ID="f" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t3"><ANNOTATION_VALUE>points</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>`

func TestELAN(t *testing.T) {
	twoTiers := strings.Replace(layeredELAN, "gesture", "hands", 1)
	runCases(t, "a.eaf", []parseCase{
		{name: "layers", data: layeredELAN, opt: Options{Codebook: Russ()}, want: "Mei@1.5: Why? How? | Zoë@4#7: So.", warning: `"gesture"`},
		{name: "two tiers of one participant", data: twoTiers, err: "--tiers"},
		{name: "chosen tiers", data: twoTiers, opt: Options{Tiers: []string{"talk", "tx"}}, want: "Mei@1.5: Why? How? | Zoë@4: So."},
		{name: "no such tier", data: layeredELAN, opt: Options{Tiers: []string{"speech"}}, err: `--tiers takes any of "ref@Zoë"`},
		{name: "a missing slot", data: strings.Replace(layeredELAN, `ID="t1"`, `ID="t0"`, 1), err: `tier "talk", annotation 1`},
		{name: "no annotations", data: "<ANNOTATION_DOCUMENT><TIER/></ANNOTATION_DOCUMENT>", err: "no annotations"},
		{name: "cut short", data: layeredELAN[:900], err: "cut short"},
		{name: "deep", data: "<ANNOTATION_DOCUMENT>" + strings.Repeat("<a>", 300), err: "nested past the limit"},
	})
}

func TestJSON(t *testing.T) {
	const a, b = `{"speaker": "A", "text": "x"}`, `{"speaker": "B", "text": "y"}`
	runCases(t, "a.json", []parseCase{
		{name: "keys that differ between rows", data: `[` + a + `, {"Speaker": "B", "Text": "y", "label": 3.0, "start": "1:05"}, {"speaker": 1, "text": 2, "label": [2, 7]}]`,
			opt: Options{Codebook: Russ()}, want: "A: x | B@65#3: y | 1#7: 2"},
		{name: "a speaker only on the words", want: "S1: NaN a | S0@2: b", data: `{"segments": [{"start": NaN, "text": "NaN a", "words": [{"word": "a", "speaker": "S0"},
			{"speaker": "S1"}, {"speaker": "S1"}]}, {"start": 2, "text": "b", "speaker": "S0"}], "word_segments": [{"text": "a", "speaker": "S0"}]}`},
		{name: "no speaker at first", data: `{"segments": [{"text": "w"}, ` + a + `]}`, want: "Unknown: w | A: x", warning: "before the first named speaker"},
		{name: "Whisper", data: `{"text": "x y", "segments": [{"id": 0, "start": 0, "text": "x", "tokens": [1]}, {"start": 1, "text": "y"}]}`, err: "--no-speakers"},
		{name: "Whisper as one speaker", data: `{"text": "x y", "segments": [{"start": 0, "text": "x"}, {"start": 1, "text": "y"}]}`,
			opt: Options{NoSpeakers: true}, want: "Speaker@0: x | Speaker@1: y"},
		{name: "whisper.cpp", data: `{"transcription": [{"timestamps": {"from": "00:00:04,500"}, "offsets": {"from": 4500, "to": 5000}, "text": "x", "speaker": "0"}]}`, want: "0@4.5: x"},
		{name: "Transformers", data: `{"text": "x", "chunks": [{"timestamp": [1.5, 2], "text": "x", "speaker": "A"}, {"timestamp": [2, null], "text": "y", "speaker": "B"}]}`, want: "A@1.5: x | B@2: y"},
		{name: "milliseconds", data: `{"text": "x", "utterances": [{"speaker": "A", "start": 4500, "end": 5000, "text": "x"}]}`, want: "A@4.5: x", warning: "--time-format seconds"},
		{name: "whole seconds", data: `[{"speaker": "A", "start": 4500, "end": 4530, "text": "x"}]`, want: "A@4500: x"},
		{name: "columns", data: `{"speaker": ["A", null, "B"], "text": ["x", "y", "z"]}`, want: "A: x y | B: z"},
		{name: "pandas' columns", data: `{"Student": {"0": "A", "1": "B"}, "Text": {"0": "x", "1": "y"}, "label": {"0": null, "1": 3}}`, opt: Options{Codebook: Russ()}, want: "A: x | B#3: y"},
		{name: "uneven columns", data: `{"speaker": ["A", "B"], "text": ["x"]}`, err: "2 speakers and 1 texts"},
		{name: "a text in pieces", data: `[{"speaker": "A", "text": ["x", "y"]}]`, want: "A: x y"},
		{name: "a nested speaker", data: `[{"speaker": {"id": 7, "name": "Mei"}, "text": "x", "reply_to": {"text": "no"}}]`, want: "Mei: x"},
		{name: "sentences in turns", data: `[{"speaker": "A", "sentences": [{"text": "x"}, {"text": "y"}]}, {"speaker": "B", "sentences": [{"text": "z"}]}]`, want: "A: x y | B: z"},
		{name: "a conversation on each line", data: `{"id": "one", "messages": [` + a + `]}` + "\n" + `{"messages": [` + a + `]}`, want: "[a/one] | A: x | [a/2] | A: x"},
		{name: "named conversations", data: `[{"conversation": "c", "turns": [` + a + `]}, {"conversation": "d", "turns": [` + b + `]}]`, want: "[c] | A: x | [d] | B: y"},
		{name: "lists by name", data: `{"monday": [` + a + `], "friday": [` + b + `]}`, want: "[a/monday] | A: x | [a/friday] | B: y"},
		{name: "rows by index", data: `{"0": ` + a + `, "1": ` + b + `}`, want: "A: x | B: y"},
		{name: "keys named by flags", data: `[{"wer": "A", "was": "x"}]`, opt: Options{SpeakerColumn: "wer", TextColumn: "was"}, want: "A: x"},
		{name: "no segments", data: `{"text": "", "segments": []}`, err: "list of turns is empty"},
		{name: "something else", data: `{"accuracy": 0.5}`, err: "--text-column"},
		{name: "a bad line", data: a + "\n" + b + "\n{\"speaker\" \"A\"}\n", err: "line 3 is not valid JSON"},
		{name: "cut short", data: `[` + a + `, {"speaker": "B"`, err: "cut short"},
		{name: "under a comment", data: "// week 2\n" + a, err: "line 1 is not valid JSON"},
		{name: "a stray bracket", data: a + `]` + b, err: "not valid JSON"},
		{name: "deep", data: strings.Repeat("[", 1<<20), err: "nested past the limit"},
		{name: "a long text", data: `{"speaker": "A", "text": "x` + strings.Repeat("x", 1<<20) + `"}`, err: "limit of 1 MiB"},
	})
}

func TestAMergedRowOfWordNamesNobody(t *testing.T) {
	// A cell that starts with > covers two columns.
	merged := func(rows ...[]string) string {
		return docx(strings.ReplaceAll(wordTable(rows...), "<w:tc><w:p><w:r><w:t>&gt;", `<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr><w:p><w:r><w:t>`))
	}
	plain := merged([]string{"Speaker", "Text"}, []string{"Mei", "Is the water cold?"}, []string{">Water is poured"}, []string{"", "And now?"})
	runCases(t, "a.docx", []parseCase{
		{name: "a note", data: plain, want: "Mei: Is the water cold? And now?", warning: "1 row with no text"},
		{name: "its words are no names", data: plain, opt: Options{Anonymize: true}, want: "Speaker 1: Is the water cold? And now?"},
		{name: "beside a time", data: merged([]string{"Time", "Speaker", "Text"}, []string{"0:04", "Mei", "Why?"}, []string{"0:06", ">Bell"}, []string{"0:09", "", "How?"}), want: "Mei@4: Why? How?"},
		{name: "wide columns", data: merged([]string{">Speaker", ">Text"}, []string{">Mei", ">Why?"}, []string{">Zoë", ">So."}, []string{">Mei", ">"}, []string{">", ">Oh."}), want: "Mei: Why? | Zoë: So. | Mei: Oh."},
	})
}
