package serve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/projecttest"
)

// This runs the pretrained model that finds names.
func TestPeopleAreJoinedAndTheirNamesReplacedInTheBrowser(t *testing.T) {
	b, dir := openChromium(t), t.TempDir()
	p := startServe(t, dir)
	p.post(t, "conversations", writeFile(t, "Rosalind.csv", namedLesson))
	p.post(t, "conversations", writeFile(t, "second.csv", "speaker,text\nRosalind,Will it float? I asked Priyanka about Newton's law.\nJon,It floats says Bubbles <b>now</b>\n"))
	older := b.newTab()
	older.open(p.url + "/#/change/1")
	older.see("#about", "Name")

	b.front()
	b.open(p.url + "/#/people")
	b.click(`[aria-label="Choose John"]`)
	b.click(`[aria-label="Choose Jon"]`)
	b.click("#join")
	b.click("dialog .danger")
	b.see(".people .done", "Saved")
	b.see(".people header", "3 in 2 conversations")
	b.click("#to-names")
	b.click("#look")
	b.see(".candidate mark", "Priyanka")
	b.markupStayedText()
	b.click("#add-word")
	b.fill(".candidate .name", "Roz")
	b.fill(`[aria-label="What it becomes"]`, "Rosalind")
	b.run(`URL.createObjectURL = ((make) => (blob) => (blob.text().then((text) => (window.key = text)), make(blob)))(URL.createObjectURL)`)
	b.run(`HTMLAnchorElement.prototype.click = () => {}`)
	b.until(`document.querySelector("#replace").disabled`)
	b.click("#fetch-key")
	b.until(`window.key?.includes("Rosalind,Speaker 2") && !document.querySelector("#replace").disabled`)
	key := writeFile(t, "key.csv", evaluate[string](b, "window.key"))
	b.click("#replace")
	b.click("dialog .danger")
	b.see(".done", "have been replaced")

	older.run(`addEventListener("focus", (event) => event.stopImmediatePropagation(), true)`) // or it would catch up first
	older.front()
	older.fill("#about input", "Rosalind's lesson")
	older.see("#about .save-state", "has been changed since")
	lacksNames := func() {
		t.Helper()
		projecttest.MustLack(t, string(must(os.ReadFile(filepath.Join(dir, "workspace.db")))), "Rosalind", "Roz", "Jon", "John", "Okafor", "Priyanka")
	}
	if lacksNames(); !strings.Contains(string(p.get("export/turns.csv")), "Will it float? I asked Person") {
		t.Errorf("the turns are %s", p.get("export/turns.csv"))
	}

	b.front()
	b.click(`nav [data-page=""]`)
	b.see(".ranking", "Speaker 2")
	b.upload(writeFile(t, "third.csv", "speaker,text\nRosalind,The salt makes the water denser.\nJohn,So Roz was right.\n"))
	b.click(".remedies .keep-names")
	b.click(`.upload [href="#/names"]`)
	b.see("#look", "without it")
	b.upload(key)
	b.click("#fetch-key")
	b.until(`!document.querySelector("#replace").disabled`)
	b.click("#replace")
	b.click("dialog .danger")
	b.see(".done", "have been replaced")
	lacksNames()
	b.open(p.url + "/#/student?name=Speaker+2")
	b.see("header.page", "in 3 conversations")
}
