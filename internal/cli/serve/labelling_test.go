package serve

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// shownTurn is the number of the turn that the Label page shows.
const shownTurn = `Number(document.querySelector(".stage a").hash.split("=")[1])`

// labels lists the workspace's labels as "turn coder codes".
func (p process) labels() (all []string) {
	for _, row := range must(csv.NewReader(bytes.NewReader(p.get("export/labels.csv"))).ReadAll())[1:] {
		if row[4] != "" {
			all = append(all, strings.Join([]string{row[6], row[8], row[4]}, " "))
		}
	}
	return all
}

func (p process) expectLabels(t *testing.T, format string, args ...any) {
	t.Helper()
	if got, want := strings.Join(p.labels(), ", "), fmt.Sprintf(format, args...); got != want {
		t.Fatalf("the labels are %q, want %q", got, want)
	}
}

func (b *browser) nameCoder(name string) {
	b.t.Helper()
	b.click("#coder")
	b.fill("[name=coder]", name)
	b.click("dialog .primary")
	b.see("#coder", name)
}

func TestEachPressLabelsTheTurnThatIsSeen(t *testing.T) {
	var classes []string
	for i := range 12 {
		classes = append(classes, fmt.Sprintf(`{"name": "C%d"}`, i))
	}
	b, p := openChromium(t), startServe(t, t.TempDir(), "--codebook", writeFile(t, "twelve.json", `{"classes": [`+strings.Join(classes, ",")+`]}`))
	p.post(t, "conversations", writeLesson(t, 60, 3))
	b.open(p.url + "/#/label")
	b.see(".codebook", "C11")
	turn := evaluate[int](b, shownTurn)
	undo := func() {
		t.Helper()
		b.press(kb.Backspace)
		b.see(".saved", "Undone")
		b.until(fmt.Sprint(shownTurn, "===", turn))
		p.expectLabels(t, "")
	}
	b.press("10")
	b.see(".saved", "Saved as C10")
	p.expectLabels(t, "%d  C10", turn)
	undo()

	b.click(`[data-label="3"]`)
	b.see(".saved", "Saved as C3")
	b.run(`document.querySelector('[data-label="3"]').dispatchEvent(new MouseEvent("click", {detail: 2}))`) // the second half of a double click
	b.see(".changes", "C3")
	p.expectLabels(t, "%d  C3", turn)
	undo()

	b.click("input.memo")
	b.press("why 2?" + kb.Enter)
	b.see(".saved", "Memo saved")
	b.click(`[data-label=several]`)
	b.press("25" + kb.Enter)
	b.see(".saved", "Saved as C2 + C5")
	p.expectLabels(t, "%d  C2; C5", turn)
	b.open(p.url + "/#/history")
	b.see(".changes", "Memo: why 2?")
	b.click(".changes button")
	b.see(".changes li:first-child", "undone")
	p.expectLabels(t, "")

	b.do("narrowing", chromedp.EmulateViewport(390, 800))
	b.open(p.url + "/#/label")
	b.see(".codebook", "C11")
	for _, condition := range []string{
		`[...document.querySelectorAll("nav a, .classes button, blockquote")].every((e) => (({top, right}) => top < innerHeight - 20 && right <= innerWidth)(e.getBoundingClientRect()))`,
		`document.documentElement.scrollWidth <= innerWidth`,
	} {
		if !evaluate[bool](b, condition) {
			t.Errorf("on a phone, this is false: %s", condition)
		}
	}
}

func TestTabsAndCodersNeverOverwriteEachOther(t *testing.T) {
	b, p := openChromium(t), startServe(t, t.TempDir())
	p.post(t, "conversations", writeLesson(t, 90, 3))
	b.open(p.url + "/#/label")
	b.nameCoder("Ann")
	b.see(".codebook", "Chaining")
	turn := evaluate[int](b, shownTurn)
	other := b.newTab()
	other.open(p.url + "/#/label")
	if other.see(".codebook", "Chaining"); evaluate[int](other, shownTurn) == turn {
		t.Error("two tabs are offered the same turn")
	}
	other.open(fmt.Sprintf("%s/#/conversation/1?turn=%d", p.url, turn))
	other.click(`[data-label="4"]`)
	other.see(".turn[aria-selected=true]", "Ann: Activities")

	b.front()
	b.press("2")
	b.see(".saved", "It is now Activities")
	p.expectLabels(t, "%d Ann Activities", turn)
	b.press("2")
	b.see(".saved", "Saved as Set-up conditions")
	other.front()
	other.run(`dispatchEvent(new Event("focus"))`)
	other.see(".turn[aria-selected=true]", "Ann: Set-up conditions")

	other.open(p.url + "/#/label?double")
	other.nameCoder("Bo")
	other.until(fmt.Sprint(`document.querySelector(".stage a") && `, shownTurn, "===", turn))
	other.until(`!document.querySelector(".classes [aria-pressed=true]")`)
	other.press("7")
	other.see(".stage", "No turn is waiting")
	other.click("nav [data-page=agreement]")
	other.see("main", "You are coding blind")
	other.open(fmt.Sprintf("%s/#/conversation/1?turn=%d", p.url, turn))
	other.see(".turn[aria-selected=true]", "Bo: Chaining")
	if evaluate[bool](other, `document.body.textContent.includes("Ann")`) {
		t.Error("the transcript shows a blind coder the other's label")
	}
	other.click("details.menu summary")
	other.see(".menu-items", "stop coding blind")
	other.until(`!document.querySelector(".menu-items a")`)
	other.click("nav [data-page=agreement]")
	other.click("#unblind")
	other.see(".figures", "Ann, Bo")
	other.click(".dispute .take")
	other.see(".dispute", "Settled as Set-up conditions")
	p.expectLabels(t, "%d Ann Set-up conditions, %[1]d Bo Chaining, %[1]d settled Set-up conditions", turn)

	other.click("nav [data-page=codebook]")
	other.fill(`[aria-label="Name of class 2"]`, "Conditions")
	other.click(`[aria-label="Move class 2 up"]`)
	other.click("#save-codebook")
	other.see(".notice", "The codebook is saved")
	b.run(`document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "1", bubbles: true}))`) // before the tab can notice
	b.front()
	b.see("#toast", "codebook has been changed")
	b.see(`[data-label="1"]`, "Conditions")
	p.expectLabels(t, "%d Ann Conditions, %[1]d Bo Chaining, %[1]d settled Conditions", turn)
}
