package serve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestIdeasAreTickedAndCountedInTheBrowser(t *testing.T) {
	b := openChromium(t)
	b.open(startServe(t, t.TempDir()).url + "/#/answers")
	b.click("#type-rubric")
	b.press("Wet can\tcooling: It cools the air." + kb.Enter + "<b>leak</b>: It leaks.")
	b.click("dialog .primary")
	b.see("h1", "Wet can")

	table := "text\n"
	for _, thing := range strings.Fields("can glass jar window mirror spoon") {
		table += fmt.Sprintf("It is wet. The %[1]s cools the air.\nThe <i>%[1]s</i> leaks.\n", thing)
	}
	b.upload(writeFile(t, "answers.csv", table))
	b.see(".counts", "a first guess")
	for done := range 10 {
		b.see("#ticking", fmt.Sprintf("%d of 12 are ticked", done))
		b.run(`document.querySelectorAll(".ticks input")[document.querySelector(".written").textContent.includes("cools") ? 0 : 1].click()`)
		b.click("#ticked")
	}
	b.see(".counts tr:first-child", "about 6 of 12")
	b.click(".by-ideas thead button")
	b.see(".by-ideas tbody tr:first-child mark", "cools the air.")
	b.see(".by-ideas", "<i>can</i>")
	b.markupStayedText()

	b.run(`window.before = true, location.reload()`)
	b.until(`!window.before`)
	b.see("#ticking", "10 of 12 are ticked")
}
