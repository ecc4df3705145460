package transcript

import (
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	runCases(t, "a.txt", []parseCase{
		{name: "no times", data: "Mei: Why?\nPark, Zoë: It expands\nand cools.\n\nMei: Oh.", want: "Mei: Why? | Park, Zoë: It expands and cools. | Mei: Oh."},
		{name: "terminal colours", data: "\x1b[32m[0:04] Mei: Why?\x1b[0m", want: "Mei@4: Why?"},
		{name: "one line", data: "Mei: Why?", want: "Mei: Why?"},
		{name: "colons in continued lines", data: "Mei: We began at\n10:30 we measured: 4\nAt 10:30: cold.\nThe answer is: no.\nNote: twice.\nTwo reasons: gas\nZoë: Yes.",
			want: "Mei: We began at 10:30 we measured: 4 At 10:30: cold. The answer is: no. Note: twice. Two reasons: gas | Zoë: Yes."},
		{name: "a time alone is not a speaker", data: "10:30 Mei: Why?\n10:31 - Zoë: So.\n10:32\tMei:\tOh.", want: "Mei@630: Why? | Zoë@631: So. | Mei@632: Oh."},
		{name: "a time that is said", data: "0:04 Mei: We met at\n10:30 and left.\n00:00:09 Cold.\n1:05 Zoë: So.", want: "Mei@4: We met at 10:30 and left. Cold. | Zoë@65: So."},
		{name: "a line like a header", data: "Mei: So, name, text\nZoë: Oh.", want: "Mei: So, name, text | Zoë: Oh."},
		{name: "lower case", data: "mei: why\nzoe: so\nsam lee: oh\nmei: ok", want: "mei: why | zoe: so | sam lee: oh | mei: ok"},
		{name: "details above", data: "Title: Cans\nDate: 3 March\nParticipants: Mei, Zoë\n\nMei: Why?\nZoë: So.\nMei: Oh.",
			want: "Mei: Why? | Zoë: So. | Mei: Oh.", warning: "3 lines outside the conversation"},
		{name: "a time after the name", data: "Mei (00:04):\nWhy?\n\nZoë [1:05]: So (0:10): x.\nMei: [01:11] Oh.", want: "Mei@4: Why? | Zoë@65: So (0:10): x. | Mei@71: Oh."},
		{name: "times on their own lines", data: "00:00:04\nMei: Why?\nZoë: So.\n00:01:05\nMei: Oh.", want: "Mei@4: Why? | Zoë: So. | Mei@65: Oh."},
		{name: "a name on its own line", data: "Mei:\n10:30\nZoë:\nSo.", want: "Mei: 10:30 | Zoë: So."},
		{name: "numbered, in bold", data: "1. **Mei:** Why?\n2. **Zoë**: So.\n3 Mei: Oh.", want: "Mei: Why? | Zoë: So. | Mei: Oh."},
		{name: "tabs", data: "Mei\tWhy: how?\nZoë\tSo.", want: "Mei: Why: how? | Zoë: So."},
		{name: "Chinese", data: "李明：为什么？\n小红：因为：冷。", want: "李明: 为什么？ | 小红: 因为：冷。"},
		{name: "Zoom chat", data: "10:30:05 From Mei to Everyone:\n\tWhy?\n10:30:09\t From  Zoë Park : So.", want: "Mei@37805: Why? | Zoë Park@37809: So."},
		{name: "Zoom captions", data: "[Mei] 10:30:05\nWhy: how?\n\n[Zoë Park] 10:30:09\nAround 10:30\n", want: "Mei@37805: Why: how? | Zoë Park@37809: Around 10:30"},
		{name: "a chat with dates", data: "[3/1/26, 11:59:58 PM] Mei: Why?\n[3/2/26, 12:00:03 AM] Zoë: So.", want: "Mei@0: Why? | Zoë@5: So."},
		{name: "diarized Whisper", data: "[00:04.000 --> 00:05.000] [SPEAKER_00]: Why?\n[00:09.000 --> 00:10.000] [SPEAKER_01]: So.", want: "SPEAKER_00@4: Why? | SPEAKER_01@9: So."},
		{name: "Otter with a summary and an unknown speaker", data: "Lab\nTue, 3/3 2:00PM • 1:12\nSPEAKERS\nMei\n\nMei  0:04\nWhy?\nMeet at 10:30\n\n0:09\nHow?\n\nSpeaker 2  1:05\nZoë: so.",
			opt: Options{KeepRows: true}, want: "Mei@4: Why? Meet at 10:30 | Mei@9: How? | Speaker 2@65: Zoë: so."},
		{name: "questions and answers", data: "Question: Why?\nAnswer: So.\nQuestion: How?\nAnswer: Gas.", want: "Question: Why? | Answer: So. | Question: How? | Answer: Gas."},
		{name: "a doubtful name", data: "Mei: Why\nnot?\nBlue shirt: So.\nMei: Oh.", want: "Mei: Why not? Blue shirt: So. Oh.", warning: "--speakers"},
		{name: "a doubtful name, listed", data: "Mei: Why\nnot?\nBlue shirt: So.\nMei: Oh.", opt: Options{Speakers: Speakers{"blue shirt": "Sam"}}, want: "Mei: Why not? | Sam: So. | Mei: Oh."},
		{name: "a doubtful name where every line has one", data: "Mei: Why?\nBlue shirt: So.", want: "Mei: Why? | Blue shirt: So."},
		{name: "prose", data: "Field notes\nThe class was loud.\nNote: bring ice.\nWe left early.", err: "--no-speakers"},
		{name: "prose as one speaker", data: "Why?\n\nNote: so.", opt: Options{NoSpeakers: true}, want: "Speaker: Why? | Speaker: Note: so."},
		{name: "times but no names", data: "[0:04] Why?\n[0:09] So.", err: "--no-speakers"},
		{name: "names but no text", data: "Mei:\nZoë:\n", err: "no turns with any text"},
		{name: "a long line", data: "Mei: " + strings.Repeat("word ", 1<<18), err: "line 1 is over the limit of 1 MiB"},
		{name: "a long turn", data: "Mei  0:04\n" + strings.Repeat(strings.Repeat("word ", 1<<16)+"\n", 5) + "Mei  0:09\nOh.", err: "limit of 1 MiB"},
	})
}

func TestCues(t *testing.T) {
	const at4, at9 = "00:04.000 --> 00:05.000\n", "00:09.000 --> 00:10.000 align:start\n"
	runCases(t, "a.vtt", []parseCase{
		{name: "headers, styles and notes", data: "WEBVTT - Lab\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n" + at4 + "Mei: Why?\n\nNOTE\nZoë: no\n\nid\n" + at9 + "Zoë: So.",
			want: "Mei@4: Why? | Zoë@9: So."},
		{name: "markup", data: "WEBVTT\n\n" + at4 + `<v.loud O&#39;Neil, Jo><c.red>p</c> <i>&lt;i&gt;</i><br>a < b, c > d&nbsp;&amp;amp; this&not<00:04.500> {\an8}that</v>`,
			want: "O'Neil, Jo@4: p <i> a < b, c > d &amp; this&not that"},
		{name: "two voices in a cue", data: "WEBVTT\n\n" + at4 + "<v Mei>Why?</v> <v Zoë>So\nMei: no</v>", want: "Mei@4: Why? | Zoë@4: So Mei: no"},
		{name: "two names in a cue", data: "1\n" + at4 + "- Mei: Why?\n- Zoë: So.", want: "Mei@4: Why? | Zoë@4: So."},
		{name: "a cue with no speaker", data: "1\n" + at4 + "Mei: We met\n\n2\n" + at9 + "at 10:30 and saw: ice", want: "Mei@4: We met at 10:30 and saw: ice"},
		{name: "no empty lines", data: "1\n" + at4 + "Mei: It is\n42\n2\n" + at9 + "Zoë: So.", want: "Mei@4: It is 42 | Zoë@9: So."},
		{name: "too many empty lines", data: "1\n\n" + at4 + "\nMei: Why?\n\n\n2\n\n" + at9 + "\nZoë: So.\n\n3\n", want: "Mei@4: Why? | Zoë@9: So."},
		{name: "empty cues", data: "1\n" + at4 + "\n2\n" + at4 + "3\n" + at9 + "Zoë: So.", want: "Zoë@9: So.", warning: "2 rows with no text"},
		{name: "a name like a heading", data: strings.Repeat(at4+"Mei: Why?\n\n"+at9+"First Graders: So.\n\n", 2), want: "Mei@4: Why? | First Graders@9: So. | Mei@4: Why? | First Graders@9: So."},
		{name: "Webex", data: "WEBVTT\n\n1 \"Mei\" (123)\n" + at4 + "Why?\n\n2 \"Zoë\" (45)\n" + at9 + "So.", want: "Mei@4: Why? | Zoë@9: So."},
		{name: "bad times", data: "WEBVTT\n\n" + at4 + "Mei: Why?\n\n00:09.000 --> soon\nZoë: So.", err: "line 6"},
		{name: "no cues", data: "WEBVTT\n\n", err: "no turns with any text"},
		{name: "no speakers", data: "WEBVTT\n\n" + strings.Repeat(at4+"Why?\n\n", 5) + at9 + "Physics: a science", err: "--no-speakers"},
	})
}
