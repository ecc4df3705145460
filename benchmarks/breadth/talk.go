package main

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A size is that of a made-up study. Each class of students has six lessons.
type size struct {
	name                     string
	lessons, turns, students int // the last two are a lesson's
	answers, items           int
}

var sizes = []size{
	{"small", 3, 300, 25, 45, 3},
	{"usual", 30, 300, 25, 450, 3},
	{"large", 300, 300, 25, 4500, 3},
	{"long", 1, 18000, 100, 900, 1},
}

var common = strings.Fields(`the a it is and to of that you we so in this what because if then they when not but have do
	why how more water air gets goes makes heat light up down out think can will was there like with for on`)

// A talker makes up text: common English words, among 30,000 invented ones that follow Zipf's law.
type talker struct {
	*rand.Rand
	zipf  *rand.Zipf
	words []string
}

func newTalker(seed uint64) *talker {
	t := &talker{Rand: rand.New(rand.NewPCG(seed, 1))}
	for range 30000 {
		t.words = append(t.words, t.invent(1+t.IntN(4)))
	}
	t.zipf = rand.NewZipf(t.Rand, 1.1, 8, uint64(len(t.words)-1))
	return t
}

func (t *talker) invent(syllables int) (word string) {
	for range syllables {
		word += string("bcdfghjklmnprstvz"[t.IntN(17)]) + string("aeiou"[t.IntN(5)]) + []string{"", "", "n", "l"}[t.IntN(4)]
	}
	return word
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (t *talker) name() string { return capital(t.invent(3)) }

// say returns a sentence in which each cue is likely, but not sure, to stand. Its first word is common,
// or the model of names would be asked about most sentences.
func (t *talker) say(length int, cues ...string) string {
	words := make([]string, length)
	for i := range words {
		if words[i] = common[t.IntN(len(common))]; t.IntN(5) < 2 {
			words[i] = t.words[t.zipf.Uint64()]
		}
	}
	for _, cue := range cues {
		if t.IntN(4) > 0 {
			words[t.IntN(length)] = cue
		}
	}
	return capital(common[t.IntN(len(common))]) + " " + strings.Join(words, " ") + []string{".", ".", "?"}[t.IntN(3)]
}

// lesson returns rows of a time, a speaker, a text and a Russ label. Reasoning comes in bursts.
func (t *talker) lesson(turns int, teacher string, students []string) (rows [][]string) {
	burst, last := false, ""
	for len(rows) < turns {
		speaker, label, length, cues := students[t.IntN(len(students))], 0, 1+int(7*t.ExpFloat64()), []string(nil)
		if t.IntN(20) == 0 {
			burst = !burst
		}
		if t.IntN(2) == 0 {
			speaker, length = teacher, 2*length
		} else if burst && t.IntN(2) == 0 {
			label, length = 1+t.IntN(7), length+6
			cues = []string{"because", t.words[100*label+t.IntN(10)]}
		}
		if t.IntN(10) == 0 {
			cues = append(cues, strings.Fields(students[t.IntN(len(students))])[0])
		}
		if t.IntN(200) == 0 { // someone who never speaks
			cues = append(cues, []string{"Priya", "Tomasz", "Ngozi"}[t.IntN(3)])
		}
		if speaker != last {
			rows, last = append(rows, []string{clock(4 * len(rows)), speaker, t.say(length, cues...), fmt.Sprint(label)}), speaker
		}
	}
	return rows
}

func clock(seconds int) string {
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

var header = []string{"time", "speaker", "text", "label"}

// formats take turns among the lessons. The first three keep the labels.
var formats = []struct {
	extension string
	write     func(rows [][]string) []byte
}{
	{"csv", func(rows [][]string) []byte { return table(append([][]string{header}, rows...)) }},
	{"xlsx", func(rows [][]string) []byte {
		book := excelize.NewFile()
		for i, row := range append([][]string{header}, rows...) {
			check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
		}
		return must(book.WriteToBuffer()).Bytes()
	}},
	{"jsonl", lines("", func(_ int, row []string) string {
		return string(must(json.Marshal(map[string]string{"time": row[0], "speaker": row[1], "text": row[2], "label": row[3]}))) + "\n"
	})},
	{"vtt", lines("WEBVTT\n", func(i int, row []string) string {
		return fmt.Sprintf("\n%s.000 --> %s.500\n%s: %s\n", row[0], clock(4*i+3), row[1], row[2])
	})},
	{"txt", lines("", func(_ int, row []string) string { return fmt.Sprintf("[%s] %s: %s\n", row[0], row[1], row[2]) })},
	{"docx", func(rows [][]string) []byte {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		must(fmt.Fprintf(must(archive.Create("word/document.xml")),
			`<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>%s</w:body></w:document>`,
			lines("", func(_ int, row []string) string {
				return "<w:p><w:r><w:t>" + row[1] + ": " + row[2] + "</w:t></w:r></w:p>"
			})(rows)))
		check(archive.Close())
		return file.Bytes()
	}},
}

func lines(start string, line func(i int, row []string) string) func([][]string) []byte {
	return func(rows [][]string) []byte {
		text := []byte(start)
		for i, row := range rows {
			text = append(text, line(i, row)...)
		}
		return text
	}
}

func table(rows [][]string) []byte {
	var text bytes.Buffer
	check(csv.NewWriter(&text).WriteAll(rows))
	return text.Bytes()
}

func save(path string, data []byte) string {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, data, 0o666))
	return path
}

func (s size) writeLessons(folder string) {
	t := newTalker(1)
	var teacher string
	students := make([]string, s.students)
	for i := range s.lessons {
		if i%6 == 0 {
			teacher = "Ms " + t.name()
			for j := range students {
				students[j] = t.name() + " " + t.name()
			}
		}
		format := formats[i%len(formats)]
		save(filepath.Join(folder, fmt.Sprintf("lesson-%03d.%s", i+1, format.extension)), format.write(t.lesson(s.turns, teacher, students)))
	}
}

// writeAnswers gives each item three ideas. An answer's score is the number that it holds.
func (s size) writeAnswers(answersPath, rubricPath string) {
	t, ideas := newTalker(2), []string{"cause", "process", "outcome"}
	answers, rubric := [][]string{append([]string{"item", "id", "text", "score"}, ideas...)}, [][]string{{"item", "idea", "description"}}
	cues := func(item, idea int) []string { return t.words[200+10*(3*item+idea):][:3] }
	for item := range s.items {
		for i, idea := range ideas {
			rubric = append(rubric, []string{fmt.Sprint("q", item), idea, "It says that " + strings.Join(cues(item, i), " ")})
		}
	}
	for n := range s.answers {
		item, text, score, held := n%s.items, t.say(5+t.IntN(10)), 0, make([]string, len(ideas))
		for i := range ideas {
			if held[i] = "0"; t.IntN(2) == 0 {
				text, score, held[i] = text+" "+t.say(6+t.IntN(10), cues(item, i)...), score+1, "1"
			}
		}
		answers = append(answers, append([]string{fmt.Sprint("q", item), fmt.Sprint(n), text, fmt.Sprint(score)}, held...))
	}
	save(answersPath, table(answers))
	save(rubricPath, table(rubric))
}
