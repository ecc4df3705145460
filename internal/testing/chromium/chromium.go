// Package chromium gives the tests of a package tabs of one headless browser.
package chromium

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// Patience is how long a step may take before it counts as stuck, on however busy a machine.
const Patience = 3 * time.Minute

// Chrome comes first: on Ubuntu, only it is allowed the sandbox that both need.
var program = sync.OnceValue(func() string {
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
})

var stop = func() {}

var browser = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program()), chromedp.WindowSize(1366, 900), chromedp.WSURLReadTimeout(Patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Each new window would otherwise start a process to draw an address bar that nobody sees.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium will not start as root with its sandbox.
	var allocator context.Context
	allocator, stop = chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator) // It ends with the allocator.
	return ctx, chromedp.Do(ctx)
})

// Tab opens a tab that shares no cookies or storage with another test's. Under -short it skips the test.
func Tab(t *testing.T) context.Context {
	t.Helper()
	if testing.Short() {
		t.Skip("a browser is slow")
	}
	if program() == "" {
		devicetest.Missing(t, "no chromium, chromium-browser or google-chrome is on the PATH")
	}
	first, err := browser()
	if err != nil {
		t.Fatal(err)
	}
	return open(t, first, chromedp.WithNewBrowserContext())
}

// Beside opens another tab of the same user.
func Beside(t *testing.T, tab context.Context) context.Context { return open(t, tab) }

func open(t *testing.T, parent context.Context, options ...chromedp.ContextOption) context.Context {
	t.Helper()
	tab, closeTab := chromedp.NewContext(parent, options...)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab); err != nil {
		t.Fatal(err)
	}
	return tab
}

// Close ends the browser and removes its files. TestMain defers it.
func Close() { stop() }
