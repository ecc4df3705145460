package transcript

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

type spoken struct {
	Speaker string  `json:"speaker"`
	Start   float64 `json:"start"`
	Text    string  `json:"text"`
}

func briefOf(turns []spoken) string {
	var parts []string
	for _, s := range turns {
		parts = append(parts, fmt.Sprintf("%s@%v: %s", s.Speaker, s.Start, s.Text))
	}
	return strings.Join(parts, " | ")
}

func TestOneConversationInEveryFormat(t *testing.T) {
	var expected []spoken
	if err := json.Unmarshal([]byte(fixture(t, "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir("testdata/inputs")
	if err != nil || len(entries) != 13 {
		t.Fatalf("found %d inputs, %v", len(entries), err)
	}
	for _, entry := range entries {
		// The extension may lie, or be missing.
		for _, name := range []string{entry.Name(), "a.csv", "a.txt", "a.json", "a.xlsx", "a.vtt", "a"} {
			f, err := Parse(t.Context(), name, []byte(fixture(t, "inputs/"+entry.Name())), Options{Codebook: Russ()})
			if got := brief(f.Conversations...); err != nil || got != briefOf(expected) {
				t.Errorf("%s as %s: got %q, %v", entry.Name(), name, got, err)
			}
		}
	}
}

func (s spoken) clock() string {
	return fmt.Sprintf("%02d:%02d:%02d", int(s.Start)/3600, int(s.Start)/60%60, int(s.Start)%60)
}

func each(turns []spoken, line func(i int, s spoken) string) (text string) {
	for i, s := range turns {
		text += line(i, s)
	}
	return text
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func asDelimited(comma rune) func([]spoken) string {
	return func(turns []spoken) string {
		var buf bytes.Buffer
		w := csv.NewWriter(&buf)
		w.Comma = comma
		_ = w.Write([]string{"Time", "Speaker", "Text"})
		for _, s := range turns {
			_ = w.Write([]string{s.clock(), s.Speaker, s.Text})
		}
		w.Flush()
		return buf.String()
	}
}

var writers = map[string]func([]spoken) string{
	"a.csv": asDelimited(','), "semicolons.csv": asDelimited(';'), "a.tsv": asDelimited('\t'),
	"a.json": func(turns []spoken) string { return asJSON(map[string]any{"segments": turns}) },
	"a.jsonl": func(turns []spoken) string {
		return each(turns, func(_ int, s spoken) string { return asJSON(s) + "\n" })
	},
	"a.xlsx": func(turns []spoken) string {
		f := excelize.NewFile()
		clock, _ := f.NewStyle(&excelize.Style{NumFmt: 21})
		_ = f.SetColStyle("Sheet1", "A", clock)
		_ = f.SetSheetRow("Sheet1", "A1", &[]any{"Time", "Speaker", "Text"})
		for i, s := range turns {
			_ = f.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]any{s.Start / (24 * 60 * 60), s.Speaker, s.Text})
		}
		buf, _ := f.WriteToBuffer()
		return buf.String()
	},
	"zoom.vtt": func(turns []spoken) string {
		return "WEBVTT\n\n" + each(turns, func(i int, s spoken) string {
			return fmt.Sprintf("%d\n%s.000 --> %[2]s.500\n%s: %s\n\n", i+1, s.clock(), s.Speaker, xmlText.Replace(s.Text))
		})
	},
	"teams.vtt": func(turns []spoken) string {
		return "WEBVTT\n\n" + each(turns, func(i int, s spoken) string {
			return fmt.Sprintf("f1/%d-0\n%s.0 --> %[2]s.5\n<v %s>%s</v>\n\n", i, s.clock(), s.Speaker, strings.Replace(xmlText.Replace(s.Text), " ", "\n", 1))
		})
	},
	"a.srt": func(turns []spoken) string {
		return each(turns, func(i int, s spoken) string {
			return fmt.Sprintf("%d\n%s,000 --> %[2]s,500\n%s: %s\n\n", i+1, s.clock(), s.Speaker, s.Text)
		})
	},
	"otter.txt": func(turns []spoken) string {
		return each(turns, func(_ int, s spoken) string { return s.Speaker + "  " + s.clock() + "  \n" + s.Text + "\n\n" })
	},
	"named.txt": func(turns []spoken) string {
		return each(turns, func(_ int, s spoken) string { return "[" + s.clock() + "] " + s.Speaker + ": " + s.Text + "\n" })
	},
	"teams.docx": func(turns []spoken) string {
		return docx(paragraphs("Lab", "3 March 2026, 02:00pm") + each(turns, func(_ int, s spoken) string { return paragraphs(s.Speaker + "   " + s.clock() + "\n" + s.Text) }))
	},
	"f4.txt": func(turns []spoken) string {
		return each(turns, func(_ int, s spoken) string { return "#" + s.clock() + "-0# " + s.Speaker + ": " + s.Text + "\n\n" })
	},
	"meet.md": func(turns []spoken) string {
		return "## Lab\n\n" + each(turns, func(_ int, s spoken) string {
			return "### " + s.clock() + "\n\n**" + s.Speaker + ":** " + s.Text + "  \n\n"
		}) +
			"### Transcription ended after 09:00:00\n"
	},
	"atrain.txt": func(turns []spoken) string {
		return "Transcription for a.wav\n\n" + each(turns, func(_ int, s spoken) string { return s.Speaker + "\n[" + s.clock() + "] - " + s.Text + "\n\n" })
	},
	"pane.txt": func(turns []spoken) string {
		return each(turns, func(_ int, s spoken) string {
			spelled := fmt.Sprintf("%d minutes %d seconds", int(s.Start)/60, int(s.Start)%60)
			return fmt.Sprintf("%s\n\n%s\n%s%s\n%[2]s %[3]s\n%[5]s\n", strings.ToUpper(string([]rune(s.Speaker)[:1])), s.Speaker, spelled, s.clock(), s.Text)
		})
	},
	"a.TextGrid": func(turns []spoken) string {
		var tiers [][]string
		for _, s := range turns {
			i := slices.IndexFunc(tiers, func(tier []string) bool { return tier[0] == s.Speaker })
			if i < 0 {
				i, tiers = len(tiers), append(tiers, []string{s.Speaker})
			}
			tiers[i] = append(tiers[i], fmt.Sprint(s.Start, " ", s.Start+0.5, " ", s.Text))
		}
		return shortTextGrid(tiers...)
	},
	"aws.json": func(turns []spoken) string {
		var items, segments []any
		for _, s := range turns {
			segments = append(segments, map[string]any{"start_time": fmt.Sprint(s.Start), "speaker_label": s.Speaker})
			for i, word := range strings.Fields(s.Text) {
				items = append(items, map[string]any{"start_time": fmt.Sprintf("%.3f", s.Start+float64(i)/32), "alternatives": []any{map[string]any{"content": word}}})
			}
		}
		return asJSON(map[string]any{"results": map[string]any{"items": items, "speaker_labels": map[string]any{"segments": segments}}})
	},
	"deepgram.json": func(turns []spoken) string {
		var words []any
		for _, s := range turns {
			for i, word := range strings.Fields(s.Text) {
				words = append(words, map[string]any{"word": "x", "punctuated_word": word, "start": s.Start + float64(i)/32, "speaker": s.Speaker})
			}
		}
		return `{"results": {"channels": [{"alternatives": [{"words": ` + asJSON(words) + "}]}]}}"
	},
	"a.eaf": func(turns []spoken) string {
		tiers := map[string]string{}
		text := "<ANNOTATION_DOCUMENT>" + each(turns, func(i int, s spoken) string {
			tiers[s.Speaker] += fmt.Sprintf(`<ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t%d"><ANNOTATION_VALUE>%s</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>`, i, xmlText.Replace(s.Text))
			return fmt.Sprintf(`<TIME_SLOT TIME_SLOT_ID="t%d" TIME_VALUE="%.0f"/>`, i, s.Start*1000)
		})
		for name, annotations := range tiers {
			text += `<TIER TIER_ID="` + name + `">` + annotations + "</TIER>"
		}
		return text + "</ANNOTATION_DOCUMENT>"
	},
}

// randomTurns draws on the names and phrases that trip readers up.
func randomTurns(random *rand.Rand) []spoken {
	names := []string{"Zoë Park", "Park, Zoë", "Student 2", "SPEAKER_01", "T", "Ms. O'Neil", "Ana-María de la Cruz", "李明", "Маша", "mei", "sam lee",
		"Will", "An", "He Wei", "Dr. J. Smith Jr.", "Ibrahim (he/him)", "Jo's iPad", "S1", "Student A", "Nguyễn Thị Mai"}
	phrases := []string{"Why is it cold?", "the gas expands,", "At 10:30", "10:30", "we measured: 4 °C", `"so`, `5" long`, "p < 2 & q > 1", "3,5;", "Note: it cools.",
		"42", "[laughs]", "A --> B", "NOTE this", "氷が溶ける", "see https://example.org", "1:2", "Yes.", "=1+2", "😀"}
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	turns := make([]spoken, 3+random.IntN(12))
	members, speaker, start := 2+random.IntN(3), 0, 0.0
	for i := range turns {
		speaker, start = (speaker+1+random.IntN(members-1))%members, start+float64(1+random.IntN(900))
		words := make([]string, 1+random.IntN(3))
		for w := range words {
			words[w] = phrases[random.IntN(len(phrases))]
		}
		turns[i] = spoken{names[speaker], start, strings.Join(words, " ")}
	}
	return turns
}

// CHAT has its own rules for names and text, so its turns are words with codes among them.
func TestRoundTripThroughCHAT(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := [][2]string{{"why", "why"}, {"&-um", "um"}, {"<it is> [/]", "it is"}, {"ice [= points: twice]", "ice"}, {"(be)cause (..)", "because"},
		{"0.5", "0.5"}, {"é &=coughs", "é"}, {"cold\n\t,", "cold ,"}, {"氷@s", "氷"}}
	for range 300 {
		turns, codes := randomTurns(random), map[string]string{}
		data := "@UTF8\n@Begin\n"
		for i := range turns {
			s, written, said := &turns[i], "", ""
			codes[s.Speaker] = cmp.Or(codes[s.Speaker], fmt.Sprint("SP", i))
			for range 1 + random.IntN(5) {
				piece := pieces[random.IntN(len(pieces))]
				written, said = written+piece[0]+" ", said+piece[1]+" "
			}
			s.Speaker, s.Text = codes[s.Speaker], said+"."
			data += fmt.Sprintf("*%s:\t%s. \x15%.0f_%.0f\x15\n%%com:\tMei: no\n", s.Speaker, written, s.Start*1000, s.Start*1000+500)
		}
		if got := brief(mustParse(t, "a.cha", data+"@End", Options{}).Conversations...); got != briefOf(turns) {
			t.Fatalf("got  %s\nwant %s", got, briefOf(turns))
		}
	}
}

func TestRoundTripThroughEveryFormat(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, write := range writers {
		random := rand.New(rand.NewPCG(7, 8))
		cases := 300
		if name == "a.xlsx" {
			cases = 30
		}
		for i := range cases {
			turns := randomTurns(random)
			if strings.HasSuffix(name, ".json") && name != "a.json" { // words of Japanese are joined without a space
				for i := range turns {
					turns[i].Text = strings.ReplaceAll(turns[i].Text, "氷が溶ける", "ice")
				}
			}
			data := write(turns)
			if i%2 == 1 && !strings.HasPrefix(data, "PK") {
				data = "\ufeff" + strings.ReplaceAll(data, "\n", "\r\n")
			}
			f, err := Parse(t.Context(), name, []byte(data), Options{})
			if got := brief(f.Conversations...); err != nil || got != briefOf(turns) {
				t.Errorf("%s, case %d:\ngot  %s, %v\nwant %s", name, i, got, err, briefOf(turns))
				break
			}
		}
	}
}
