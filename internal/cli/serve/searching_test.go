package serve

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestSearchingAndSayingWhatIsExplained(t *testing.T) {
	b, p := openChromium(t), startServe(t, t.TempDir())
	p.post(t, "conversations", writeFile(t, "nails.csv", "speaker,text\nTeacher,What pulls the nail?\nAna,The magnet pulls the iron nail.\nBen,Magnets pull iron.\n"+strings.Repeat("Ana,Okay then.\nBen,Okay.\n", 100)+"Chi,Okay <b>so</b>\n"))
	b.open(p.url + "/#/search?q=okay&page=9")
	b.see("header.page", "201 turns; this is the last")
	b.until(`location.hash.endsWith("page=3") && !document.querySelector("[rel=next]")`)
	b.markupStayedText()
	b.click("[rel=prev]")
	b.see("header.page", "101 to 200")
	b.click(".match")
	b.see(".why", "Why turn 104?")
	b.click(".transcript > header .control > button:has(+ [type=search])")
	b.see(".why", "Why turn 105?")

	b.click("#search input")
	b.run(`document.querySelector("#search input").select()`)
	b.press(`"pulls" OR magnet*` + kb.Enter)
	b.see("header.page", "3 turns")
	b.fill("[name=role]", "student")
	b.see("header.page", "2 turns")
	b.click(".more-like")
	b.see("blockquote.like", "The magnet pulls the iron nail.")
	b.see(".found:first-child", "Magnets pull iron.")
	b.click(".match")
	b.see(".why .pushes", "The talk around it")
	b.click("#phenomenon")
	b.press("Why a <i>magnet</i> pulls iron.")
	b.click("dialog .primary")
	b.see(".about", "Why a <i>magnet</i> pulls iron.")
	b.see(".why .pushes", "a likeness of")
	b.markupStayedText()
}

func TestWithoutTheEncoderTheAppOffersTheChoices(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	b := openChromium(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	b.open(startServe(t, t.TempDir(), "--encoder", "").url)
	b.see(".preparing", "cannot run yet")
	b.click("#no-download")
	b.see(".dropzone", "Drop transcripts here")
	b.click("nav [data-page=models]")
	b.see(".rows li:has(.tag)", "No-download starter")
	b.click(`[data-use="-2"]`)
	b.see("#notice", "giving of reasons")
}
