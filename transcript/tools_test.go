package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
)

func TestToolsMarks(t *testing.T) {
	runCases(t, "a.txt", []parseCase{
		{name: "f4 at the end", data: "I: Why? #00:00:03-1#\n\nB: It is #00:00:05-0# cold,\nso wet. #00:00:09-4#\n\nI: Oh.#00:00:11-0#", want: "I: Why? | B@3.1: It is cold, so wet. | I@9.4: Oh."},
		{name: "f4 after the name", data: "I: #0:00:03.1# Why?\nB: #00:00:09# So.", want: "I@3.1: Why? | B@9: So."},
		{name: "times within", data: "Mei (00:04): It is [00:00:07] cold (00:09), and{0:11}wet (0:15) at (10:30) [1:2].\nZoë (00:20): So.", want: "Mei@4: It is cold, and wet at (10:30) [1:2]. | Zoë@20: So."},
		{name: "times within, under headings", data: "Mei  0:04\nWhy [0:06] so?\n[0:08] How?\n\nZoë  0:09\nSo.", want: "Mei@4: Why so? How? | Zoë@9: So."},
		{name: "no-break spaces", data: "Mei\n[00:00:03]\u00a0-\u00a0Why?\nZoë\n[00:00:09] - So.", want: "Mei@3: Why? | Zoë@9: So."},
		{name: "bare times within", data: "[00:01:00] Mei: It took 00:00:30 and 00:01:14 then [inaudible 00:01:20]", want: "Mei@60: It took 00:00:30 and then [inaudible 00:01:20]"},
		{name: "YouTube's captions", data: "0:00:01.000,0:00:02.000\nMei: Why? #00:00:02-0#\n\n0:00:03.000,0:00:04.000\nZoë: So.", want: "Mei@1: Why? | Zoë@3: So."},
		{name: "one recognised speaker", data: "Transcription for a.wav\n\nSPEAKER_00\nWhy?\nSo.", want: "SPEAKER_00: Why? So."},
		{name: "Meet's older layout", data: "Lab\nAttendees\nMei, Zoë\nTranscript\nThis editable transcript was computer generated.\nMei: Why?\n00:05:00\nZoë: So.\nMeeting ended after 00:06:01 👋",
			want: "Mei: Why? | Zoë@300: So."},
		{name: "Meet in German", data: "00:00:00\nMei: Warum?\nZoë: So.\nTranskription nach 00:01:30 beendet\n", want: "Mei@0: Warum? | Zoë: So."},
		{name: "Meet in Spanish", data: "00:00:00\nMei: Hola\nZoë: Sí.\nLa transcripción finalizó después de 00:01:30\n\nEsta transcripción editable puede contener errores.", want: "Mei@0: Hola | Zoë: Sí."},
		{name: "Markdown", data: "# Lab: cans\n\n### 00:00:04 {#00:00:04}\n\n**Mei:** Why\\! 2 \\+ 2\n\n## Part 2: ice\n\n- **Zoë**: So **cold**.", want: "Mei@4: Why! 2 + 2 | Zoë: So cold.", warning: "2 lines outside"},
		{name: "names as Markdown headings", data: "# Lab\n\n## Mei\n\nWhy?\n\n## Zoë\n\nSo.\n\n## Mei\n\nOh.", want: "Mei: Why? | Zoë: So. | Mei: Oh."},
		{name: "Jefferson", data: "1   TEA:  it is\n2         ve:ry co:ld.\n3\n4         so: what\n5 → MAY:  we had\n6         4 cups\n7         (0.4)\n8   TEA:  oh",
			want: "TEA: it is ve:ry co:ld. so: what | MAY: we had 4 cups (0.4) | TEA: oh"},
		{name: "Jefferson with tabs", data: "11\tTea:\tit is\n12\t\tcold.\n13\t\tYe:s it is\n14\tMay:\tso\n15\tTea:\toh", want: "Tea: it is cold. Ye:s it is | May: so | Tea: oh"},
		{name: "one space after the number", data: "1 Mei: it\n2 is cold\n3 Zoë: so\n4 what", want: "Mei: it is cold | Zoë: so what"},
		{name: "numbered turns", data: "1. Mei: We had\n2 cups\n2. Zoë: So.\n3. Mei: Oh.\n4. Zoë: Hm.", want: "Mei: We had 2 cups | Zoë: So. | Mei: Oh. | Zoë: Hm."},
		{name: "counting aloud", data: "Mei: Count.\nZoë: Right,\n1\n2\n3\n4\nMei: Good.", want: "Mei: Count. | Zoë: Right, 1 2 3 4 | Mei: Good."},
		{name: "names alone", data: "Mei\nWhat is it?\nZoë Park\nWater\nIce\nMei\nZoë Park\nZoë Park\nYes: me.", want: "Mei: What is it? | Zoë Park: Water Ice | Mei: Zoë Park | Zoë Park: Yes: me.", warning: "may begin with a name"},
		{name: "Word's Transcribe", data: "Audio file\njar.wav\nTranscript\n00:00:03 Speaker 1\nWhy?\n00:00:09 Speaker 2\nWater\nCold", want: "Speaker 1@3: Why? | Speaker 2@9: Water Cold"},
		{name: "the time under the name", data: "Mei\n0:03\nWhy?\nZoë\n0:09\nSo.\nMei\n1:05\nOh.", want: "Mei@3: Why? | Zoë@9: So. | Mei@65: Oh."},
		{name: "prose with titles", data: "Introduction\nWe met.\n\nMethod\nWe talked.\n\nFindings\nIt was cold.", err: "--no-speakers"},
		{name: "Teams without headings", data: "Mei\nstarted transcription\nMei\n0 minutes 3 seconds0:03\nIt took 2 minutes 3 seconds\nOK\nZoë\n1 hour 2 minutes1:02:00\nSo.",
			want: "Mei@3: It took 2 minutes 3 seconds OK | Zoë@3720: So."},
		{name: "Teams with a time on two lines", data: "Mei Li\n0 minutes 3 seconds\n0:03\nMei Li 0 minutes 3 seconds\nWhy?\nZP\nZoë Park\n1 minute\n1:00\nZoë Park 1 minute\nSo.",
			want: "Mei Li@3: Why? | Zoë Park@60: So."},
		{name: "Teams as it shows", data: "ML\nMei Li\n0:03\nWhy?\nZP\nZoë Park\n0:09\nSo.\nAl\n0:12\nIce.\nML\nMei Li\n1:15\nOh.", want: "Mei Li@3: Why? | Zoë Park@9: So. | Al@12: Ice. | Mei Li@75: Oh."},
		{name: "Teams in a room", data: "@1\nSpeaker 1\n3 seconds0:03\nWhy?\n@2\nSpeaker 2\n9 seconds0:09\nSo.\nS1\nSpeaker 1\n19 seconds0:19\nOh.", want: "Speaker 1@3: Why? | Speaker 2@9: So. | Speaker 1@19: Oh."},
		{name: "Meet's notes", data: "Notes\nDetails\n* Fogging: Mei asked (00:00:00).\n* Testing: Zoë agreed.\nLab - Transcript\n00:00:00\nMei: Why?\nZoë: So.\nTranscription ended after 00:01:30",
			want: "Mei@0: Why? | Zoë: So.", warning: "5 lines outside"},
		{name: "Meet's notes as Markdown", data: "# Notes\n* **Fogging**: Mei asked.\n\n## Lab \\- Transcript\n\n### 00:00:00 {#00:00:00}\n\n**Mei:** Why?\n**Zoë:** So.", want: "Mei@0: Why? | Zoë: So."},
		{name: "Meet's captions", data: "0:00:01.000,0:00:02.000\n(Mei Li)\nWhy?\n\n0:00:03.000,0:00:04.000\n(Zoë)\nSo.\n\n0:00:05.000,0:00:06.000\n(Mei Li)\nOh.", want: "Mei Li@1: Why? | Zoë@3: So. | Mei Li@5: Oh."},
		{name: "a first line that recurs", data: "0:00:01.000,0:00:02.000\nMei: Why?\nZoë: So.\n\n0:00:03.000,0:00:04.000\nWater\nboils.\n\n0:00:05.000,0:00:06.000\nWater\nfreezes.",
			want: "Mei@1: Why? | Zoë@1: So. Water boils. Water freezes."},
		{name: "subtitles in capitals", data: "0:00:01.000,0:00:02.000\nWET AIR\nCOOLS.\n\n0:00:03.000,0:00:04.000\nCOLD GLASS\nFOGS.", err: "--no-speakers"},
		{name: "captions above extracts", data: "Extract 3: Jar (00:12:03)\n01  Tea:  why\n02  May:  ice\n\nExtract 4: Ice\n01  Tea:  how\n02  May:  so", want: "Tea: why | May: ice | Tea: how | May: so", warning: "2 lines outside"},
		{name: "noScribe's settings", data: "(Language: en | Timestamps: 1)\n\nS00: [00:00:03] Why ((00:08)) so?\n\nS01: [00:00:09] Ice.", want: "S00@3: Why so? | S01@9: Ice."},
		{name: "Teams in German", data: "Mei 0 Minuten 3 Sekunden\nWarum?\nZoë 1 Stunde 2 Minuten 1 Sekunde\nSo.", want: "Mei@3: Warum? | Zoë@3721: So."},
	})
}

func TestUnknownStructureIsRefused(t *testing.T) {
	for data, want := range map[string]string{
		"- speaker: Mei\n  text: Why?\n- speaker: Zoë\n  text: So.":                          "structured",
		"Speaker: Mei\nText: Why?\n\nSpeaker: Zoë\nText: So.":                                "structured",
		"turns:\n  - who: Mei\n    said: why is it\n  - who: Zoë\n    said: it is cold":      "structured",
		"name: lab\nversion: 2\npaths:\n  data: a/b\nseed: 4":                                "structured",
		"[turn]\nwho = Mei: x\nsaid = a: b":                                                  "structured",
		"BEGIN:VCALENDAR\nSUMMARY:Lab\nEND:VCALENDAR":                                        "structured",
		"[Script Info]\nTitle: a\nDialogue: 0,0:00:01.00,x\nDialogue: 0,0:00:02.00,y":        "SubStation",
		"<notes version=\"1\">\n<entry by=\"a\">\nMei: x\nMei: y</entry></notes>":            "XML",
		"File type = \"ooTextFile\"\nObject class = \"Pitch 1\"\nframes [1]:\nframes [2]:\n": "Praat",
	} {
		runCases(t, "a.txt", []parseCase{{name: data[:8], data: data, err: want}})
	}
}

const codedCHAT = "@Begin\n@Participants:\tINV Lena_Okafor Investigator, CHI Target_Child,\n\tT Student, PAR Participant\n@ID:\teng|c|PAR|||||Mother|||\n" +
	"*INV:\t&-um <why is> [/] why is it\n\tcold (.) ? \x151000_2000\x15\n%mor:\tadv|why\n\tadj|cold ?\n" +
	"*CHI:\t+< (be)cause &=laughs 0it ice+cream@c goed [: went] [* m] \x152500_3000\x15 in , Lena +... \x153000_4000\x15\n%xlabel:\t$Chaining $3\n" +
	"*T:\t0 [=! nods] .\n*T:\tat 10:30 xxx .\n*PAR:\tno: +/.\n@End\n"

func TestCHAT(t *testing.T) {
	runCases(t, "a.cha", []parseCase{
		{name: "codes", data: codedCHAT, opt: Options{Codebook: Russ()},
			want: "INV@1: um why is why is it cold ? | CHI@2.5#7: because ice cream goed in , Lena ... | T: at 10:30 xxx . | PAR: no ."},
		{name: "more times than words", data: "*A:\tno . \x151_2\x15\n*B:\tso . \x153_4\x15", want: "A@0.001: no . | B@0.003: so ."},
		{name: "prosody", data: "*A:\t↑↫r-r↫really↓ ∆so fast∆ °at 20° now° ≈", want: "A: really so fast at 20° now"},
		{name: "an excerpt", data: "*MOT: why ?\n%act: points\n*CHI: so .", want: "MOT: why ? | CHI: so ."},
		{name: "cut short", data: "@Begin\n*CHI:\tso .", want: "CHI: so .", warning: "no @End"},
		{name: "no colon", data: "@Begin\n*CHI:\tso .\n*MOT why ?", err: "line 3"},
		{name: "a bad label", data: "*CHI:\tso .\n%cod:\t$nine", opt: Options{Codebook: Russ(), LabelColumn: "cod"}, err: "line 2"},
	})
	c := mustParse(t, "a.cha", codedCHAT, Options{Anonymize: true}).Conversations[0]
	if got, want := fmt.Sprint(c.Members), "[{teacher file false false} {student file false false} {student file false false} {teacher file false false}]"; got != want {
		t.Errorf("got the members %s", got)
	}
	if turn := c.Turns[0]; turn.FirstRow != 5 || turn.LastRow != 6 || c.Turns[1].End != 4 || strings.Contains(brief(c), "Lena") {
		t.Errorf("got %+v", c.Turns)
	}
}

// shortTextGrid takes tiers as a name and then, for each interval, "start end text".
func shortTextGrid(tiers ...[]string) string {
	text := fmt.Sprintf("File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n9\n<exists>\n%d\n", len(tiers))
	for _, tier := range tiers {
		text += fmt.Sprintf("\"IntervalTier\"\n\"%s\"\n0\n9\n%d\n", tier[0], len(tier)-1)
		for _, interval := range tier[1:] {
			parts := strings.SplitN(interval, " ", 3)
			text += fmt.Sprintf("%s\n%s\n\"%s\"\n", parts[0], parts[1], strings.ReplaceAll(parts[2], `"`, `""`))
		}
	}
	return text
}

func TestTextGrid(t *testing.T) {
	mei, zoe, talk := []string{"Mei", "0 2 Why \"x = 1\"?", "2 5 ", "5 7 Oh."}, []string{"Zoë", "1.5 5 So."}, []string{"transcript", "0 2 Why?", "2 4 So."}
	whole, russ := shortTextGrid(mei, zoe), Options{Codebook: Russ()}
	runCases(t, "a.TextGrid", []parseCase{
		{name: "labels by time", data: shortTextGrid(mei, zoe, []string{"label", "1.8 5.2 Chaining", "8 9 3"}), opt: russ,
			want: `Mei@0: Why "x = 1"? | Zoë@1.5#7: So. | Mei@5: Oh.`, warning: "where nobody speaks"},
		{name: "one speaker's labels", data: shortTextGrid(mei, zoe, []string{"Mei - label", "0 9 3"}), opt: russ, want: `Mei@0#3: Why "x = 1"? | Zoë@1.5: So. | Mei@5#3: Oh.`},
		{name: "another scheme's codes", data: shortTextGrid(zoe, []string{"codes", "0 9 joke"}), opt: russ, want: "Zoë@1.5: So.", warning: `"codes"`},
		{name: "an aligner's", data: shortTextGrid([]string{"Mei - words", "0 1 why", "1 2 sil", "2 3 so"}, []string{"Mei - phones", "0 1 W"}), want: "Mei@0: why so", warning: "phones"},
		{name: "a tier of speakers", data: shortTextGrid([]string{"speaker", "0 2 Mei", "2 4 Zoë"}, talk), want: "Mei@0: Why? | Zoë@2: So."},
		{name: "names in one tier", data: shortTextGrid([]string{"Mary", "0 2 Mei: Why?", "2 4 Zoë: So", "4 5 it melts.", "5 6 Mei: Oh."}), want: "Mei@0: Why? | Zoë@2: So it melts. | Mei@5: Oh."},
		{name: "a tier of noises", data: shortTextGrid(zoe, []string{"noise", "0 1 door"}), want: "Zoë@1.5: So.", warning: `"noise"`},
		{name: "no speakers", data: shortTextGrid(talk), err: "--no-speakers"},
		{name: "points", data: strings.Replace(shortTextGrid(zoe), "<exists>\n1", "<exists> 2 ! tiers\n\"TextTier\" \"bell\" 0 9 1 4.5 \"ding\"", 1), want: "Zoë@1.5: So.", warning: `"bell"`},
		{name: "no-break spaces", data: strings.ReplaceAll(shortTextGrid(zoe), "\n1.5", "\nxmin\u00a0=\u00a01.5"), want: "Zoë@1.5: So."},
		{name: "cut short", data: whole[:len(whole)-4], err: "cut short"},
		{name: "a tier too many", data: strings.Replace(whole, "<exists>\n2", "<exists>\n1", 1), err: "line 22"},
	})
	if turn := mustParse(t, "a", whole, Options{}).Conversations[0].Turns[1]; turn.FirstRow != 27 || turn.LastRow != 29 {
		t.Errorf("got %+v", turn)
	}
}

var deepgramMessages = []string{
	`{"type": "SpeechStarted", "channel": [0, 1], "timestamp": 1}`,
	`{"is_final": false, "channel_index": [0, 1], "start": 0, "channel": {"alternatives": [{"transcript": "Wise", "words": [{"word": "wise", "start": 1, "speaker": "A"}]}]}}`,
	`{"is_final": true, "channel_index": [0, 1], "start": 0, "channel": {"alternatives": [{"transcript": "Why so? Ice", "words": [{"word": "Why", "start": 1, "speaker": "A"},
		{"word": "so", "punctuated_word": "so?", "speaker": "A"}, {"word": "Ice", "start": 2, "speaker": "B"}]}]}}`,
	`{"is_final": true, "channel_index": [0, 1], "start": 3, "channel": {"alternatives": [{"transcript": "", "words": []}]}}`,
	`{"type": "Metadata", "channels": 1}`,
}

var serviceFiles = map[string]string{
	"Azure's stream": `{"SpeakerId": "A", "Offset": 10000000, "Duration": 6000000, "DisplayText": "Why so?", "NBest": [{"Lexical": "why so", "Words": [{"Word": "why", "Offset": 10000000}]}]}
		{"SpeakerId": "B", "Offset": 20000000, "Duration": 4000000, "DisplayText": "Ice"}`,
	"Azure's fast transcription": `{"durationMilliseconds": 9000, "combinedPhrases": [{"text": "Why so? Ice"}], "phrases": [{"speaker": "A", "offsetMilliseconds": 1000, "text": "Why so?"},
		{"speaker": "B", "offsetMilliseconds": 2000, "text": "Ice"}]}`,
	"times in a list of instances": `{"videos": [{"insights": {"transcript": [{"text": "Why so?", "speakerId": "A", "instances": [{"start": "0:00:01"}]},
		{"text": "Ice", "speakerId": "B", "instances": [{"start": "0:00:02"}]}], "keywords": [{"text": "ice"}]}}]}`,
	"Teams":           `{"entries": [{"text": "Why so?", "speakerId": "9f", "speakerDisplayName": "A", "startOffset": "00:00:01.0000000"}, {"text": "Ice", "speakerId": "3c", "speakerDisplayName": "B", "startOffset": "00:00:02.0000000"}]}`,
	"pieces of words": `{"tokens": [{"text": "Wh", "start_ms": 1000, "speaker": "A"}, {"text": "y", "speaker": "A"}, {"text": " so", "speaker": "A"}, {"text": "?", "speaker": "A"}, {"text": " Ice", "start_ms": 2000, "speaker": "B"}]}`,
	"Deepgram's paragraphs": `{"results": {"channels": [{"alternatives": [{"transcript": "Why so? Ice", "words": [{"word": "why", "start": 1, "speaker": "A"}, {"word": "so"}, {"word": "ice", "speaker": "B"}],
		"paragraphs": {"transcript": "A: Why so? B: Ice", "paragraphs": [{"speaker": "A", "sentences": [{"text": "Why so?", "start": 1}]}, {"speaker": "B", "sentences": [{"text": "Ice", "start": 2}]}]}}]}]}}`,
	"speakers in tuples":    `{"segments": [{"start": 1, "end": 1.9, "text": "Why so?"}, {"start": 2, "end": 3, "text": "Ice"}], "diarization": [[0.9, 2.1, "A"], [2.1, 3, "B"]]}`,
	"words beside entities": `{"text": "Why so? Ice", "entities": [{"text": "Ice", "start": 2}], "words": [{"text": "Why", "start": 1, "speaker": "A"}, {"text": "so?", "speaker": "A"}, {"text": "Ice", "start": 2, "speaker": "B"}]}`,
	"Google's last result alone has words": `{"results": [{"alternatives": [{"transcript": "Why so?"}]}, {"alternatives": [{"transcript": "Ice"}]},
		{"alternatives": [{"words": [{"word": "Why", "startOffset": "1s", "speakerLabel": "A"}, {"word": "so?", "speakerLabel": "A"}, {"word": "Ice", "startOffset": "2s", "speakerLabel": "B"}]}]}]}`,
	"Deepgram's stream":           strings.Join(deepgramMessages, "\n"),
	"Deepgram's stream in a list": "[" + strings.Join(deepgramMessages, ",") + "]",
	"AWS channels": `{"results": {"items": [], "channel_labels": {"channels": [
		{"channel_label": "A", "items": [{"start_time": "1.0", "alternatives": [{"content": "Why"}]}, {"start_time": "2.5", "alternatives": [{"content": "so"}]}, {"alternatives": [{"content": "?"}]}]},
		{"channel_label": "B", "items": [{"start_time": "2.0", "alternatives": [{"content": "Ice"}]}]}]}}}`,
	"Google": `{"results": [{"alternatives": [{"transcript": "Why so? Ice", "words": [{"word": "Why", "startTime": "1s"}, {"word": "so?"}, {"word": "Ice"}]}]},
		{"alternatives": [{"words": [{"word": "Why", "startTime": "1s", "speakerLabel": "A"}, {"word": "so?", "speakerLabel": "A"}, {"word": "Ice", "startTime": "2.000s", "speakerLabel": "B"}]}]}]}`,
	"Speechmatics": `{"results": [{"start_time": 1, "alternatives": [{"content": "Why", "speaker": "A"}]}, {"alternatives": [{"content": "so", "speaker": "A"}]},
		{"alternatives": [{"content": "?", "speaker": "B"}]}, {"start_time": 2, "alternatives": [{"content": "Ice", "speaker": "B"}]}]}`,
	"Rev": `{"monologues": [{"speaker": "A", "elements": [{"value": "Why", "ts": 1}, {"value": " "}, {"value": "so"}, {"value": "?"}]}, {"speaker": 1, "speaker_name": "B", "elements": [{"value": "Ice", "ts": 2}]}]}`,
	"ElevenLabs": `{"text": "Why so? Ice", "words": [{"text": "Why", "start": 1.0, "speaker_id": "A"}, {"text": " ", "speaker_id": "A"}, {"text": "so?", "speaker_id": "A"},
		{"text": "Ice", "start": 2.0, "speaker_id": "B"}]}`,
	"AssemblyAI": `{"text": "", "utterances": null, "words": [{"text": "Why", "start": 1000, "end": 1400, "speaker": "A"}, {"text": "so?", "start": 1500, "end": 1900, "speaker": "A"},
		{"text": "Ice", "start": 2000, "end": 2400, "speaker": "B"}]}`,
	"Deepgram's utterances": `{"results": {"channels": [{"alternatives": [{"words": [{"word": "no"}]}]}],
		"utterances": [{"speaker": "A", "start": 1, "transcript": "Why so?"}, {"speaker": "B", "start": 2, "transcript": "Ice"}]}}`,
}

func TestSpeechServices(t *testing.T) {
	cases := []parseCase{
		{name: "not diarized", data: `{"results": {"items": [{"alternatives": [{"content": "Why"}]}]}}`, err: "--no-speakers"},
		{name: "Google's channels", want: "channel 1@1: Why? | channel 2@2: Ice", data: `{"results": [{"channelTag": 2, "alternatives": [{"words": [{"word": "Ice", "startTime": "2s"}]}]},
			{"channelTag": 1, "alternatives": [{"words": [{"word": "Why?", "startTime": "1s"}]}]}]}`},
		{name: "Google's Python client", data: `{"results": [{"channel_tag": 0, "alternatives": [{"words": [{"word": "Why?", "start_time": "1s", "speaker_tag": 1, "speaker_label": ""}, {"word": "Ice", "speaker_tag": 2}]}]}]}`, want: "1@1: Why? | 2: Ice"},
		{name: "the whole text beside its phrases", data: `{"combinedPhrases": [{"text": "Why? Ice"}], "phrases": [{"speaker": 1, "text": "Why?"}, {"speaker": 2, "text": "Ice"}]}`, want: "1: Why? | 2: Ice"},
		{name: "Deepgram's streamed channels", want: "channel 0@1: Why? | channel 1@2: Ice", data: `{"is_final": true, "channel_index": [1, 2], "channel": {"alternatives": [{"words": [{"word": "Ice", "start": 2}]}]}}
			{"is_final": true, "channel_index": [0, 2], "channel": {"alternatives": [{"words": [{"word": "Why?", "start": 1}]}]}}`},
		{name: "lines that each list words", data: `{"text": "Why?", "words": [{"word": "Why?", "speaker": "A"}]} {"text": "Ice", "words": [{"word": "Ice", "speaker": "B"}]}`, want: "A: Why? | B: Ice"},
		{name: "speakers in milliseconds beside words in seconds", want: "A@1: Why? | B@2: Ice", data: `{"words": [{"word": "Why?", "start": 1, "end": 1.5}, {"word": "Ice", "start": 2, "end": 2.5}],
			"diarization": [{"speaker": "A", "start": 900, "end": 1600}, {"speaker": "B", "start": 1900, "end": 2600}]}`},
		{name: "Chinese", data: `{"words": [{"text": "冰", "speaker": 0}, {"text": "化了", "speaker": 0}, {"text": "。"}]}`, want: "0: 冰化了。"},
	}
	for name, data := range serviceFiles {
		cases = append(cases, parseCase{name: name, data: data, want: "A@1: Why so? | B@2: Ice"})
	}
	runCases(t, "a.json", cases)
}

func TestTheWholeTextNamesNoConversation(t *testing.T) {
	data := `{"full_transcript": "Why, Zoë? Ice", "utterances": [{"speaker": 0, "text": "Why, Zoë?"}, {"speaker": 1, "text": "Ice"}]}`
	f, err := Parse(t.Context(), "a.json", []byte(data), Options{})
	if err != nil || len(f.Conversations) != 1 || f.Conversations[0].Name != "a" {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestWordAsItLooks(t *testing.T) {
	r := func(text string) string { return "<m:r><m:t>" + text + "</m:t></m:r>" }
	styled := func(properties, text string) string {
		return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
	}
	half := "<m:f><m:fPr><m:ctrlPr/></m:fPr><m:num>" + r("1") + "</m:num><m:den>" + r("2") + "</m:den></m:f>"
	for body, want := range map[string]string{
		styled("", "3") + "<m:oMath>" + half + "</m:oMath>" + styled("", "cups"):                                                                                                   "3 1/2 cups",
		"<m:oMath>" + r("3") + half + r("x") + "</m:oMath>":                                                                                                                        "3 1/2 x",
		"<m:oMath><m:f><m:num>" + r("a+b") + "</m:num><m:den><m:rad><m:deg/><m:e>" + r("2") + "</m:e></m:rad></m:den></m:f></m:oMath>":                                             "(a+b)/(√2)",
		`<m:oMath><m:sSup><m:e><m:d><m:dPr><m:begChr m:val="["/></m:dPr><m:e>` + r("x") + "</m:e></m:d></m:e><m:sup>" + r("2") + "</m:sup></m:sSup></m:oMath>":                     "[x)^2",
		styled("", "10") + styled(`<w:vertAlign w:val="superscript"/>`, "3") + styled("", " 1") + styled(`<w:vertAlign w:val="superscript"/>`, "st"):                               "10^3 1st",
		`<w:r><w:sym w:font="Wingdings" w:char="F0E0"/><w:sym w:font="Symbol" w:char="F0AE"/><w:sym w:font="Symbol" w:char="F0B0"/><w:sym w:font="Webdings" w:char="F021"/></w:r>`: "→→°\ufffd",
		styled(`<w:rFonts w:ascii="Symbol"/>`, "D\uf070") + styled("", "D"):                                                                                                        "ΔπD",
		styled("<w:vanish/>", "a") + styled(`<w:vanish w:val="0"/>`, "b") + styled("<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>", "c"):                                   "bc",
	} {
		runCases(t, "a.docx", []parseCase{{name: want, data: docx("<w:p><w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr><w:r><w:t>Mei: </w:t></w:r>" + body + "</w:p>"), want: "Mei: " + want}})
	}
	mixed := styled("", "Mei: 3") + styled(`<w:vertAlign w:val="superscript"/>`, "1") + styled("", "/") + styled(`<w:vertAlign w:val="subscript"/>`, "2")
	runCases(t, "a.docx", []parseCase{
		{name: "a raised and a lowered number", data: docx("<w:p>" + mixed + "</w:p>"), want: "Mei: 3 1/2"},
		{name: "an embedded equation", data: docx("<w:p>" + styled("", "Mei: is ") + "<w:r><w:object><o:OLEObject/></w:object></w:r></w:p>"), want: "Mei: is \ufffd", warning: "embedded equation"},
	})
	runCases(t, "a.docx", []parseCase{{name: "a hidden style", want: "Mei: a", warning: "hidden text", data: string(ziptest.Store(map[string]string{
		"word/styles.xml":   `<w:styles><w:style w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>`,
		"word/document.xml": "<w:p>" + styled("", "Mei: a") + styled(`<w:rStyle w:val="Aside"/>`, "b") + "</w:p>",
	}))}})
}
