package serve

import (
	"bytes"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"
)

func TestFromTranscriptsToAReportedFigure(t *testing.T) {
	b, p := openChromium(t), startServe(t, t.TempDir())
	p.post(t, "conversations", writeLesson(t, 90, 3))
	p.post(t, "conversations", writeTimedLesson(t))
	b.open(p.url + "/#/findings")
	b.see(".prevalence .notice", "There is no interval")
	b.fill("#sample-size", "22")
	b.click("#draw")
	b.click("#label-sample")
	for i := range 21 {
		b.see(".progress", fmt.Sprintf("%d of 22 drawn", i))
		b.press(fmt.Sprint(i % 2))
	}
	b.see(".progress", "21 of 22 drawn")
	b.click("nav a[data-page=findings]")
	b.see(".prevalence td", "the model and 21 random labels")
	b.see("#needed", "more labels")

	b.click("#type-attribute")
	b.fill("#attribute-name", "week")
	b.fill("dialog tr:first-child input", "<b>1</b>")
	b.click("dialog .primary")
	b.until(`!document.querySelector("dialog")`)
	b.see(".attributes", "Upload a table")
	b.uploadTo(".attributes input[type=file]", writeInput(t, "weeks.csv", []byte("conversation,week\ntimed,2\nlost,3\n")))
	b.see("dialog .notice", "lost")
	b.click("dialog .primary")
	b.see(".comparison td", "<b>1</b>")
	b.click(".menu summary")
	b.until(`document.querySelector(".menu-items a[href*='prevalence.csv']")?.href.endsWith("excel=true")`)
	b.markupStayedText()
	b.click(`a[href="#/student?name=Ann"]`)
	b.click(".student td a")

	b.click(".moments li:first-child .star")
	b.fill("dialog [name=first_turn]", "1")
	b.fill("dialog [name=last_turn]", "3")
	b.fill("dialog textarea", "<b>for the paper</b>")
	b.see("dialog textarea + .save-state", "Saved")
	b.click("dialog .primary")
	b.click("nav a[data-page=excerpts]")
	b.until(`document.querySelectorAll(".lines li").length === 3 && document.querySelector("textarea").value === "<b>for the paper</b>"`)
	b.markupStayedText()

	b.open((&url.URL{Scheme: "file", Path: filepath.ToSlash(writeInput(t, "report.html", p.get("export/report.html")))}).String())
	b.click(`a[href="#/findings"]`)
	b.see(".prevalence td", "the model and 21 random labels")
	b.click(`a[href="#/student?name=Ann"]`)
	b.click(".student td a")
	b.see("h1", "timed")
}

func TestTheSampleSaysWhatACodebookWithoutReasoningLacks(t *testing.T) {
	const classes = `"kind": "nominal", "classes": [{"name": "None"}, {"name": "Asks"}]`
	b, p := openChromium(t), startServe(t, t.TempDir(), "--codebook",
		writeFile(t, "moves.json", `{"dimensions": [{"name": "t", "role": "teacher", `+classes+`}, {"name": "s", `+classes+`}]}`))
	p.post(t, "conversations", writeLesson(t, 30, 3))
	b.open(p.url + "/#/findings")
	b.see(".prevalence .notice", "No class of the codebook is marked as reasoning")
	b.click("#draw")
	b.click("#label-sample")
	b.see("header.page", "These were drawn at random")
	b.see(".rest .notice", "No class of the codebook is marked as reasoning")
	if queue := p.get("queue?sample=true"); !bytes.Contains(queue, []byte(`"dimension":1`)) {
		t.Errorf("the queue answered %.200s", queue)
	}
}
