package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/mechtrace/mechtrace/internal/testing/chromium"
)

// browser is a tab of Chromium. A script error or a breach of the page's policy fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	sent     []string // the requests that could carry a file
	requests []string
	faults   []string
	warnings int // that leaving the page may lose work
}

func openChromium(t *testing.T) *browser { return watch(t, chromium.Tab(t)) }

func (b *browser) newTab() *browser { return watch(b.t, chromium.Beside(b.t, b.ctx)) }

func watch(t *testing.T, ctx context.Context) *browser {
	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			t.Error(fault)
		}
	})
	if err := chromedp.Listen(ctx, b.note); err != nil {
		t.Fatal(err)
	}
	devTools(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: noteLeaving})
	return b
}

// A screen stays for a moment after the address has changed, and may hold just what a test awaits on the next one.
const noteLeaving = `navigation.addEventListener("navigate", (event) => (window.leaving ||= event.hashChange));
	addEventListener("hashchange", () => (window.leaving = false));`

func (b *browser) note(event any) {
	if b.t.Context().Err() != nil {
		return // The test is over, and its servers are being killed under the open page.
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
		if e.Request.Method != "GET" {
			b.sent = append(b.sent, e.Request.URL)
		}
	case *page.EventJavascriptDialogOpening:
		b.warnings++
		go chromedp.Call(b.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			b.faults = append(b.faults, e.Entry.Text)
		}
	}
}

// askedOnlyFor checks that there were requests, and that each began with one of the prefixes.
func (b *browser) askedOnlyFor(prefixes ...string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, url := range b.requests {
		if !slices.ContainsFunc(append(prefixes, "data:"), func(prefix string) bool { return strings.HasPrefix(url, prefix) }) {
			b.t.Errorf("the page asked for %s", url)
		}
	}
	if len(b.requests) == 0 {
		b.t.Error("no request was seen, not even for the page")
	}
}

func (b *browser) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, chromium.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%s: %v\nthe page says: %.1500s", what, err, evaluate[string](b, "document.body.innerText"))
	}
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func quoted(text string) []byte { return must(json.Marshal(text)) }

// until waits for a condition on the screen that the address names. It polls from here, since the pages' policy forbids evaluating strings there.
// An error means not yet: the page may be loading, or an element that the condition reads may be still to come.
func (b *browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(chromium.Patience); ; time.Sleep(25 * time.Millisecond) {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!window.leaving && Boolean("+condition+")"))
		if err == nil && met {
			return
		}
		if time.Now().After(deadline) || b.ctx.Err() != nil {
			b.t.Fatalf("never true: %s (error: %v)\nthe page says: %.1500s", condition, err, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// see waits for an element that matches the selector and holds the text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("[...document.querySelectorAll(%s)].some((e) => e.checkVisibility() && e.textContent.includes(%s))", quoted(selector), quoted(text)))
}

// click aims again if the page moved under the pointer, as it does when a late answer fills in what lies above.
func (b *browser) click(selector string) {
	b.t.Helper()
	const aim = `(window.aiming = new AbortController(), addEventListener("click", (event) => {
		if (event.target.closest(%s)) aiming.abort();
		else event.preventDefault(), event.stopImmediatePropagation();
	}, {capture: true, signal: aiming.signal}))`
	for range 10 {
		b.see(selector, "")
		b.run(fmt.Sprintf(aim, quoted(selector)))
		b.do("clicking "+selector, chromedp.Click(chromedp.CSS(selector)))
		if evaluate[bool](b, "((hit) => (window.aiming?.abort(), hit))(window.aiming?.signal.aborted ?? true)") {
			return
		}
	}
	b.t.Fatalf("no click reached %s", selector)
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do("pressing "+keys, chromedp.KeyEvent(keys))
}

func devTools[P, R any](b *browser, c cdp.Command[P, R], params P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, c, params)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *browser) cookies() []*network.Cookie {
	return devTools(b, network.GetCookies, network.GetCookiesParams{}).Cookies
}

func (b *browser) trustAnyCertificate() {
	devTools(b, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
}

// open goes to an address, signed in.
func (b *browser) open(url string) {
	b.t.Helper()
	for _, cookie := range http.DefaultClient.Jar.Cookies(must(http.NewRequest(http.MethodGet, url, nil)).URL) {
		devTools(b, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: url, Path: "/"})
	}
	b.do("opening "+url, chromedp.Navigate(url))
}

func (b *browser) run(script string) {
	b.t.Helper()
	evaluate[bool](b, "("+script+", true)")
}

// fill gives a text box or a select its value, as typing or choosing would.
func (b *browser) fill(selector, value string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`((e) => e?.checkVisibility() && ["input", "change"].map((type) => Object.assign(e, {value: %s}).dispatchEvent(new Event(type))))(document.querySelector(%s))`, quoted(value), quoted(selector)))
}

func (b *browser) front() {
	b.t.Helper()
	devTools(b, page.BringToFront, cdp.Empty{})
}

func (b *browser) upload(path string) { b.uploadTo("input[type=file]", path) }

func (b *browser) uploadTo(selector string, paths ...string) {
	b.t.Helper()
	b.do("uploading", chromedp.SetUploadFiles(chromedp.CSS(selector), paths))
}

// markupStayedText checks that none of the lesson's tags became an element.
func (b *browser) markupStayedText() {
	b.t.Helper()
	if evaluate[bool](b, `Boolean(window.hacked || document.querySelector("img, b, i, u"))`) {
		b.t.Error("markup in a transcript became part of the page")
	}
}
