package serve

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestADefaultServeIsClosedToOtherAccounts(t *testing.T) {
	b, dir := openChromium(t), t.TempDir()
	p := startServe(t, dir)
	for route, want := range map[string]int{"/api/v1/export/turns.csv": 401, "/api/v1/openapi.json": 200} {
		response := must(new(http.Client).Get(p.url + route))
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s with no token: status %d, want %d", route, response.StatusCode, want)
		}
	}
	for _, name := range []string{"token", signInPage} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o", name, mode)
		}
	}
	b.do("coming with no token", chromedp.Navigate(p.url))
	b.see(".signin", "protected by a token")
	b.open((&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, signInPage))}).String())
	b.see(".dropzone", "Drop transcripts here")
	b.until(`location.search === ""`)
}

func TestSigningInBehindAnHTTPSProxyKeepsTheLinkAndCanBeUndone(t *testing.T) {
	const token = "correct-horse-battery"
	b := openChromium(t)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(must(url.Parse(startServe(t, t.TempDir(), "--token", token).url))))
	defer proxy.Close()
	b.trustAnyCertificate()
	b.do("opening", chromedp.Navigate(proxy.URL+"/#/models"))
	for _, typed := range []string{"wrong", token} {
		b.click(".signin input")
		b.press(typed)
		must(chromedp.RunResponse(b.ctx, chromedp.KeyEvent(kb.Enter)))
		b.see("main", map[bool]string{false: "That is not the token", true: "Retrain"}[typed == token])
	}
	if cookies := b.cookies(); len(cookies) != 1 || !cookies[0].Secure {
		t.Errorf("the session's cookie may travel without HTTPS: %v", cookies)
	}
	must(chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("#sign-out"))))
	b.see(".signin", "protected by a token")
}

func TestTheWorkspaceStaysOnThisComputer(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	usual := filepath.Join(home, "mechtrace-workspace")
	check := func(named string, onNetwork bool, want string) {
		t.Helper()
		got, err := workspaceFolder(named, func(string) bool { return onNetwork })
		if err != nil && (want == usual || !strings.Contains(err.Error(), want)) || err == nil && got != want {
			t.Errorf("%q, on a network %t: got %q, %v; want %q", named, onNetwork, got, err, want)
		}
	}
	check("", false, usual)
	check("", true, "network drive")
	check(usual, true, usual)
	check(filepath.Join(home, "Dropbox", "study"), false, "synced folder")
	os.Mkdir(usual, 0o700)
	check("", true, usual)
	os.Mkdir(filepath.Join(home, ".stfolder"), 0o700)
	check("", false, "synced folder")
}
