package serve

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// markInView is true when the first match in an element lies inside the box that clips it.
const markInView = `((mark, box) => mark && mark.top >= box.top - 1 && mark.bottom <= box.bottom + 1)(
	document.querySelector("%s mark")?.getBoundingClientRect(), document.querySelector("%s").getBoundingClientRect())`

func TestAPagesStateIsInItsAddress(t *testing.T) {
	b, p := openChromium(t), startServe(t, t.TempDir())
	table := "conversation,speaker,text\nlong,Ana," + strings.Repeat("and so on ", 400) + "I  don’t know\n"
	for i := range 300 {
		table += fmt.Sprintf("lesson %d,%s,I  don’t know about %d\n", i/30, []string{"Ana", "Ben"}[i%2], i)
	}
	p.post(t, "conversations", writeFile(t, "all.csv", table))
	b.open(p.url)
	b.see(".overview", "at most 5 from one conversation")
	b.fill("input.window", "7")
	b.see(".overview", "Stretches of 7 turns")
	b.fill(".overview [type=search]", "lesson 3")
	b.click(".ranking a")
	b.click("#turn-3")
	b.see(".why", "Why turn 3?")
	b.do("reloading", chromedp.Reload())
	b.see(".why", "Why turn 3?")
	b.until(`document.querySelector("input.window").value === "7"`)
	b.click(".moments li:nth-child(2) button")
	b.click(".menu summary")
	b.until(`document.querySelector(".menu-items a[href*='figure.svg']")?.href.includes("moment=2")`)
	b.run("history.back()")
	b.see(".overview", "Stretches of 7 turns")
	b.until(`document.querySelectorAll(".ranking a").length === 1`)

	b.click("#search input")
	b.press("i don't know" + kb.Enter)
	b.see("header.page", "301 turns")
	b.until(fmt.Sprintf(markInView, ".match", ".match .quote"))
	b.click(".match")
	b.see(".why", "Why turn 1?")
	b.until(fmt.Sprintf(markInView, ".turn", ".turns"))
	b.open(p.url + "/#/search?q=i+don't+know&page=2")
	b.click("[rel=next]")
	b.see("header.page", "201 to 300")
	b.click(".moments li:nth-child(60) a")
	b.see(".turn[aria-selected=true] mark", "don’t know")
	b.run("history.back()")
	b.until(`(({top}) => top > 0 && top < innerHeight)(document.querySelector(".moments li:nth-child(60)")?.getBoundingClientRect() ?? {})`)
}

func TestThePageOutlivesItsServer(t *testing.T) {
	b, dir := openChromium(t), t.TempDir()
	p := startServe(t, dir)
	p.post(t, "conversations", writeLesson(t, 60_000, 3)) // Training must still be under way when the server is killed.
	for turn := range 16 {
		url := fmt.Sprintf("%s/api/v1/conversations/1/turns/%d/label", p.url, turn+1)
		must(http.DefaultClient.Do(must(http.NewRequest(http.MethodPut, url, strings.NewReader(fmt.Sprintf(`{"label": %d}`, turn%2)))))).Body.Close()
	}
	b.open(p.url + "/#/models")
	b.click("#retrain")
	b.see("#cancel", "Cancel")
	p.kill()
	b.see(".problem", "not answering")
	b.run(`dispatchEvent(new Event("focus"))`)
	b.see("#toast", "not answering")
	startServe(t, dir, "--addr", strings.TrimPrefix(p.url, "http://"))
	b.see(".problem", "stopped when serve did")
	b.until(`!document.body.textContent.includes("not answering")`)
}

func TestTheOverviewCatchesUpWhenItsServerIsBack(t *testing.T) {
	b, dir := openChromium(t), t.TempDir()
	p := startServe(t, dir)
	p.post(t, "conversations", writeLesson(t, 30, 3))
	b.open(p.url)
	b.see(".overview", "Stretches of 20 turns")
	p.kill()
	b.fill("input.window", "7")
	b.see("#toast", "not answering")
	startServe(t, dir, "--addr", strings.TrimPrefix(p.url, "http://"))
	b.see(".overview", "Stretches of 7 turns")
	b.until(`!document.body.textContent.includes("not answering")`)
}

func TestEveryScreenOfTheMenuOpens(t *testing.T) {
	b := openChromium(t)
	b.open(startServe(t, t.TempDir()).url + "/#/search")
	b.see("nav a", "Conversations")
	for _, path := range evaluate[[]string](b, `[...document.querySelectorAll("nav a")].map((a) => a.dataset.page)`) {
		b.click(fmt.Sprintf("nav [data-page=%q]", path))
		b.until(fmt.Sprintf(`((link) => link.dataset.page === %q && document.title.startsWith(link.textContent))(document.querySelector("nav [aria-current=page]"))`, path))
		b.until(`!document.querySelector("main > div > .waiting")`)
		if problem := evaluate[string](b, `document.querySelector(".problem")?.textContent ?? ""`); problem != "" {
			t.Errorf("#/%s says: %s", path, problem)
		}
	}
}
