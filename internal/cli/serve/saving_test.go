package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

// A line stands between a browser and serve, and loses the changes that it is told to.
type line struct {
	*httptest.Server
	mu    sync.Mutex
	fault string
	to    *url.URL
}

const (
	sound        = ""
	losesRequest = "request"
	losesAnswer  = "answer"
	readsLate    = "late"
)

func (l *line) set(fault string, p process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fault, l.to = fault, must(url.Parse(p.url))
}

func (l *line) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	fault, proxy := l.fault, httputil.NewSingleHostReverseProxy(l.to)
	l.mu.Unlock()
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	if r.Method == http.MethodGet && fault == readsLate {
		time.Sleep(300 * time.Millisecond)
	}
	if r.Method == http.MethodGet || fault == sound || fault == readsLate {
		proxy.ServeHTTP(w, r)
		return
	}
	if fault == losesAnswer {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
	}
	panic(http.ErrAbortHandler)
}

// at follows names and places into JSON.
func at(value any, path ...any) any {
	for _, step := range path {
		if list, is := value.([]any); is {
			value = list[step.(int)]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[fmt.Sprint(step)]
		}
	}
	return value
}

// An editKind is one thing that a user can change. Its values are numbered.
type editKind struct {
	name, page string
	// reach is what to click, or with "=" to fill, to get to the box. With no box, the value is a class.
	reach  []string
	box    string
	submit string
	number bool
	route  string
	path   []any
}

func (k editKind) value(n int) string {
	if k.box == "" || k.number {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("<b>%s</b> %d", k.name, n)
}

func (k editKind) approach(b *browser) {
	for _, step := range k.reach {
		if selector, value, fills := strings.Cut(step, " = "); fills {
			b.fill(selector, value)
		} else {
			b.click(selector)
		}
	}
}

func (k editKind) change(b *browser, n int) {
	if k.box == "" {
		b.click(fmt.Sprintf(`[data-label="%d"]`, n))
		return
	}
	if b.fill(k.box, k.value(n)); k.submit != "" {
		b.click(k.submit)
	}
}

func (k editKind) shows(b *browser, n int) {
	b.t.Helper()
	if k.box == "" {
		b.see(fmt.Sprintf(`[data-label="%d"][aria-pressed=true]`, n), "")
	} else {
		b.until(fmt.Sprintf("document.querySelector(%s).value === %s", quoted(k.box), quoted(k.value(n))))
	}
}

func TestNoEditIsLostOrShownWrongly(t *testing.T) {
	first, dir := openChromium(t), t.TempDir()
	second, p := first.newTab(), startServe(t, dir)
	p.post(t, "conversations", writeFile(t, "ice.csv", "speaker,text,label,coder\n"+strings.Repeat("Ana,it melts,,\nBen,as it is warm,,\n", 5)))
	p.post(t, "models", writeFile(t, "first.mt", string(p.get("models/0/file"))))
	p.send(t, "POST conversations/1/excerpts", `{"first_turn": 1, "last_turn": 10}`)
	p.send(t, "PUT conversations/1/turns/3/codes", `{"coder": "Ann", "codes": [1]}`)
	p.send(t, "PUT conversations/1/turns/3/codes", `{"coder": "Bo", "codes": [2]}`)
	p.send(t, "PUT conversations/1/turns/3/codes", `{"coder": "settled", "codes": [2]}`)
	l := new(line)
	l.set(sound, p)
	l.Server = httptest.NewServer(l)
	defer l.Close()

	kinds := []editKind{
		{name: "label", page: "conversation/1?turn=1", route: "conversations/1/turns/1/codes", path: []any{"codes", 0}},
		{name: "memo", page: "conversation/1?turn=2", box: "input.memo", route: "conversations/1/turns/2/codes", path: []any{"memo"}},
		{name: "reason", page: "agreement?settled", box: "input.memo", route: "conversations/1/turns/3/codes?coder=settled", path: []any{"memo"}},
		{name: "note", page: "excerpts", box: "textarea", route: "excerpts", path: []any{"excerpts", 0, "note"}},
		{name: "last turn", page: "excerpts", box: "[name=last_turn]", number: true, route: "excerpts", path: []any{"excerpts", 0, "last_turn"}},
		{name: "attribute", page: "findings", reach: []string{"#type-attribute", "#attribute-name = week"}, box: "dialog td input", route: "conversations/1", path: []any{"attributes", "week"}},
		{name: "title", page: "change/1", box: "#about [name=name]", route: "conversations/1", path: []any{"name"}},
		{name: "model", page: "models", reach: []string{".rename"}, box: "dialog input", route: "models", path: []any{"models", 0, "name"}},
		{name: "definition", page: "codebook", box: `[aria-label="Definition of class 2"]`, submit: "#save-codebook", route: "workspace", path: []any{"dimensions", 0, "classes", 2, "description"}},
	}
	for _, k := range kinds {
		t.Log(k.name)
		// The page is marked, so that what is seen next is of the new one.
		visit := func(b *browser, script string) {
			b.front()
			b.run(`document.querySelector("dialog")?.remove(), document.querySelector("main > div")?.classList.add("left"), setTimeout(() => ` + script + `)`)
			b.until(`document.querySelector("main > div:not(.left) h1")`)
			k.approach(b)
		}
		expect := func(n int) {
			t.Helper()
			var answer any
			if json.Unmarshal(p.get(k.route), &answer); fmt.Sprint(at(answer, k.path...)) != k.value(n) {
				t.Fatalf("%s: %v is stored, want %s", k.name, at(answer, k.path...), k.value(n))
			}
		}
		settled := func(b *browser, n int) {
			t.Helper()
			b.until(`sessionStorage.getItem("mechtrace-unsaved") === "[]" && !document.querySelector("main .waiting:only-child")`)
			k.shows(b, n)
			expect(n)
		}
		unsaved := func(b *browser) { t.Helper(); b.see("#unsaved, .save-state", "keeps trying") }
		enter := func(b *browser) {
			if evaluate[string](b, "location.origin") != l.URL {
				b.open(l.URL + "/#/search")
				b.see("#coder", "")
			}
			visit(b, fmt.Sprintf(`(history.replaceState(null, "", "#/%s"), dispatchEvent(new Event("hashchange")))`, k.page))
		}

		// A request is dropped, and the page is reloaded before it gets through. The next edit
		// comes before the page can have read that back.
		enter(first)
		l.set(losesRequest, p)
		k.change(first, 1)
		unsaved(first)
		visit(first, "location.reload()")
		unsaved(first)
		l.set(readsLate, p)
		settled(first, 1)

		// It arrives, but its answer does not.
		l.set(losesAnswer, p)
		k.change(first, 2)
		unsaved(first)
		expect(2)
		l.set(sound, p)
		settled(first, 2)

		// A second tab changes it, and the first overwrites that only when it is told to.
		enter(second)
		k.shows(second, 2)
		k.change(second, 3)
		settled(second, 3)
		first.run(`addEventListener("focus", (event) => window.unaware && event.stopImmediatePropagation(), true), window.unaware = true`)
		first.front()
		k.change(first, 4)
		first.see(".problem, .save-state", "another tab")
		expect(3)
		first.run(`window.unaware = false`)
		if k.box == "" || k.submit != "" {
			k.change(first, 4)
		} else {
			first.click(".save-state .keep")
		}
		settled(first, 4)
		second.front()
		second.run(`document.querySelector("dialog")?.remove(), dispatchEvent(new Event("focus"))`)
		if k.reach != nil {
			enter(second)
		}
		k.shows(second, 4)

		// Serve is killed, and comes back.
		p.kill()
		k.change(second, 5)
		unsaved(second)
		p = startServe(t, dir)
		l.set(sound, p)
		settled(second, 5)
	}
	first.markupStayedText()
	if first.mu.Lock(); first.warnings != len(kinds) {
		t.Errorf("%d of %d reloads warned of unsaved work", first.warnings, len(kinds))
	}
	first.mu.Unlock()
}
