package serve

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// writeTone writes a WAV file of 8-bit samples.
func writeTone(t *testing.T, seconds int) string {
	const rate = 8000
	samples := make([]byte, rate*seconds)
	for i := range samples {
		samples[i] = byte(128 + 20*math.Sin(2*math.Pi*440*float64(i)/rate))
	}
	numbers := func(values ...uint32) []byte { return must(binary.Append(nil, binary.LittleEndian, values)) }
	size := uint32(len(samples))
	return writeInput(t, "tone <b>.wav", slices.Concat([]byte("RIFF"), numbers(36+size), []byte("WAVEfmt "), numbers(16, 1<<16|1, rate, rate, 8<<16|1), []byte("data"), numbers(size), samples))
}

func writeInput(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// writeTimedLesson has a turn every 10 seconds, but for the third, which has no time.
func writeTimedLesson(t *testing.T) string {
	table := "speaker,start,text\n"
	for i := range 60 {
		start := fmt.Sprint(10 * i)
		if i == 2 {
			start = ""
		}
		table += fmt.Sprintf("%s,%s,The gas expands %d times.\n", []string{"Ann", "Bo"}[i%2], start, i)
	}
	return writeInput(t, "timed.csv", []byte(table))
}

// listen plays a recording on the page of writeTimedLesson's conversation.
func (b *browser) listen(t *testing.T) {
	const media = `document.querySelector(".recording video")`
	playsFrom := func(second int) {
		t.Helper()
		b.until(fmt.Sprintf(`((m) => !m.paused && m.currentTime > %[2]d && [...Array(m.played.length).keys()].some((i) => Math.abs(m.played.start(i) - %[2]d) < 0.1))(%[1]s)`, media, second))
	}
	b.see(".transcript header button", "Recording")
	b.uploadTo(".recording input[type=file]", writeInput(t, "notes.mp3", []byte("not a sound")))
	b.see(".recording", "cannot play that file")
	b.uploadTo(".recording input[type=file]", writeTone(t, 500))
	b.see(".recording", "tone <b>.wav")
	b.until(media + ".duration === 500")

	b.click("#turn-4")
	playsFrom(30)
	b.press(" ")
	b.until(media + ".paused")
	b.click("#turn-3")
	playsFrom(10)
	b.see(".recording", "Turn 3 has no time, so this plays from turn 2")

	b.run(media + ".currentTime = 449.8")
	b.until(`((row, list) => row && row.top >= list.top - 1 && row.bottom <= list.bottom + 1)(
		document.querySelector("#turn-46[aria-current=true]")?.getBoundingClientRect(), document.querySelector(".turns").getBoundingClientRect())`)

	b.fill(".recording .offset", "100")
	b.run(`document.querySelector("#turn-46").click()`)
	b.see(".recording", "Turn 46 is at 9:10, past the end")
	b.run(media + ".currentTime = 300")
	b.click(".recording .align")
	b.until(`document.querySelector(".recording .offset").value === "-150"`)
	b.click("#turn-46")
	playsFrom(300)

	b.run(`location.hash = "#/"`)
	b.see(".ranking a", "timed")
	b.click(".ranking a")
	b.until(media + `?.currentTime >= 300 && document.querySelector(".recording .offset").value === "-150"`)
	b.click(".recording .remove")
	b.until(`document.querySelector(".recording").hidden && !document.querySelector(".turn[aria-current=true]")`)
	b.markupStayedText()
}

func TestARecordingPlaysFromAClickedTurnAndGoesNowhere(t *testing.T) {
	b, lesson := openChromium(t), writeTimedLesson(t)
	sent := func() []string {
		b.mu.Lock()
		defer b.mu.Unlock()
		return slices.Clone(b.sent)
	}
	report := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(runAnalyze(t, lesson), "report.html"))}).String()
	b.open(report)
	b.click(".ranking a")
	b.listen(t)
	b.askedOnlyFor(report, "blob:")

	app := startServe(t, t.TempDir())
	b.open(app.url)
	b.see(".dropzone", "")
	b.upload(lesson)
	b.click(".ranking a")
	b.see("#turn-1", "")
	before := sent()
	b.listen(t)
	if after := sent(); len(before) == 0 || len(after) != len(before) {
		t.Errorf("the transcript's upload should be all that was sent: %v, then %v", before, after)
	}
	b.askedOnlyFor(report, "blob:", app.url)
}
