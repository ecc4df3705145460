package serve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// doubleClick gives both clicks before the page can hear from the server.
func (b *browser) doubleClick(selector string) {
	b.t.Helper()
	b.see(selector, "")
	b.run(fmt.Sprintf(`[1, 2].map((detail) => ((e) => e.disabled || e.dispatchEvent(new MouseEvent("click", {detail})))(document.querySelector(%s)))`, quoted(selector)))
}

func (b *browser) expect(condition string) {
	b.t.Helper()
	if !evaluate[bool](b, "Boolean("+condition+")") {
		b.t.Errorf("this is false: %s", condition)
	}
}

const noError = `!document.querySelector(".problem, #toast *, #unsaved *")`

func TestThreeCodersSettleAndRetrainWithAPretrainedEncoder(t *testing.T) {
	b := openChromium(t)
	e, err := encoder.Open(t.Context(), encoder.Default, encoder.Options{Device: devicetest.CPU(t), NoCache: true})
	if err != nil {
		devicetest.Missing(t, err.Error())
	}
	e.Close()
	p := startServe(t, t.TempDir(), "--encoder", encoder.Default, "--codebook", writeFile(t, "book.json", `{"dimensions": [
		{"name": "s", "kind": "nominal", "classes": [{"name": "None"}, {"name": "Explains", "reasoning": true}]},
		{"name": "t", "kind": "nominal", "role": "teacher", "classes": [{"name": "None"}, {"name": "Presses"}]}]}`))
	table := "speaker,role,text,s,t,coder\n"
	for i := range 48 {
		table += fmt.Sprintf([]string{"Ms. Lee,teacher,Why does can %d get cold?,,Presses,Ann\nAna,student,The gas in can %[1]d expands and so it cools,Explains,,Ann\n",
			"Ms. Lee,teacher,Open your books at page %d,,None,Ann\nBen,student,I left pencil %[1]d at home,None,,Ann\n"}[i%2], i)
	}
	p.post(t, "conversations", writeFile(t, "cans.csv", table))
	p.send(t, "PUT conversations/1/turns/2/codes", `{"coder": "Bo", "codes": [1]}`)

	b.open(p.url + "/#/label")
	b.nameCoder("Cy")
	b.open(p.url + "/#/label?double")
	b.see("#coder", "(blind)")
	b.see(".stage a", "cans")
	turn := evaluate[int](b, "(window.first = "+shownTurn+")")
	b.press(fmt.Sprint(1 - turn/2%2)) // against Ann
	b.see(".saved", "Saved as")
	b.until(`[...document.querySelectorAll(".rest td:nth-child(2)")].reduce((sum, cell) => sum + Number(cell.textContent), 0) === 1`)

	// Going back shows what another tab has made of the label, and a new name reaches this tab too.
	p.send(t, fmt.Sprintf("PUT conversations/1/turns/%d/codes", turn), `{"coder": "Cy", "codes": []}`)
	b.press(kb.ArrowLeft)
	b.until(shownTurn + ` === window.first && !document.querySelector(".classes [aria-pressed=true]")`)
	p.send(t, fmt.Sprintf("PUT conversations/1/turns/%d/codes", turn), `{"coder": "Cy", "codes": [1]}`)
	p.send(t, "PATCH coders", `{"from": "Cy", "to": "Cyd"}`)
	b.run(`dispatchEvent(new Event("focus"))`)
	b.see("#coder", "Cyd")
	p.send(t, fmt.Sprintf("PUT conversations/1/turns/%d/codes", turn), `{"coder": "Cyd", "codes": []}`)
	p.send(t, "PUT conversations/1/turns/2/codes", `{"coder": "Cyd", "codes": [0]}`)

	b.click("nav [data-page=agreement]")
	b.click("#unblind")
	b.see(".figures", "Bo, Cyd")
	b.doubleClick(".dispute .take")
	b.see(".dispute", "Settled as Explains")
	b.fill(".dispute .memo", "two to one")
	b.see(".dispute .save-state", "Saved")
	b.expect(noError)
	if table := string(p.get("export/disagreements.csv")); !strings.Contains(table, ",Explains,Explains,None,Explains,two to one\n") {
		t.Errorf("disagreements.csv is %s", table)
	}

	b.click("nav [data-page=models]")
	b.doubleClick("#retrain")
	b.see(".comparison td", "Presses")
	b.expect(noError)
	learned := evaluate[int](b, `[...document.querySelectorAll("tr")].filter((row) => row.textContent.startsWith("To learn from")).reduce((sum, row) => sum + Number(row.cells[1].textContent), 0)`)
	b.see(".rows li", fmt.Sprintf("Trained on %d labels", learned))
	b.see(".rows li", "of teachers')")
	if !strings.Contains(string(p.get("models/1/file")), encoder.Default) {
		t.Error("the new model does not name the pretrained encoder")
	}
}

func TestStarsAndPlacesAreKept(t *testing.T) {
	b, p := openChromium(t), startServe(t, t.TempDir())
	p.post(t, "conversations", writeTimedLesson(t))
	p.post(t, "conversations", writeFile(t, "timed.csv", "speaker,text\nAnn,Another day\nBo,and another can\n"))
	p.send(t, "POST attributes", `{"conversations": {"1": {"a": "1", "b": "1", "c": "1", "week": "10"}, "2": {"week": "9"}}}`)
	p.send(t, "POST conversations/1/excerpts", `{"first_turn": 1, "last_turn": 30}`) // It holds moments.
	b.open(p.url)
	b.see(".ranking .opening", "Ann: Another day")

	b.open(p.url + "/#/conversation/1")
	const star = ".moments li:nth-child(2) .star"
	b.see(star, "☆")
	b.click(".moments li:nth-child(2) .moment-link")
	b.click(".turn[aria-selected=true]")
	b.click(star)
	b.fill("dialog [name=last_turn]", "999")
	b.fill("dialog textarea", "kept")
	b.see("dialog textarea + .save-state", "Saved")
	b.see("dialog .save-state", "Not saved. An excerpt must end")
	b.fill("dialog [name=last_turn]", evaluate[string](b, `document.querySelector("[name=first_turn]").value`))
	b.see("dialog .control .save-state", "Saved")
	b.do("reloading", chromedp.Reload())
	b.see(star, "★")
	b.click(".menu summary")
	b.until(`document.querySelector(".menu-items a[href*='figure.svg']")?.href.includes("moment=2") && document.querySelector(".menu-items a[href$='/codebook']")`)

	b.open(p.url + "/#/student?name=Ann")
	b.click(".student th:nth-child(5) .sort")
	b.see(".student th[aria-sort=ascending]", "week")
	b.see(".student tbody tr:first-child", "timed (2)")

	b.do("narrowing", chromedp.EmulateViewport(390, 600))
	b.open(p.url + "/#/findings")
	b.see(".prevalence td", "")
	b.expect(`document.querySelector(".rests-on td:last-child").offsetWidth > 250`)
	b.click("#type-attribute")
	b.run(`document.querySelector("main > div").classList.add("left")`)
	b.click("dialog .primary")
	b.until(`document.querySelector("main > div:not(.left) .prevalence") && scrollY > 200`)
	b.open(p.url + "/#/conversation/1")
	b.see(".transcript", "Transcript")
	b.expect(`((player) => ((player.hidden = false), Math.abs(document.querySelector(".transcript").offsetTop - player.offsetTop - player.offsetHeight) < 20))(document.querySelector(".recording"))`)
}
