package guard

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// These tests open no socket: the rules are checked on requests made in memory.

const secret = "correct-horse-battery"

func TestOnlyLoopbackMayGoWithoutAChosenToken(t *testing.T) {
	for addr, open := range map[string]bool{
		"127.0.0.1:8080": true, "localhost:0": true, "[::1]:80": true,
		":8080": false, "0.0.0.0:8080": false, "[::]:80": false, "192.0.2.1:80": false, "lab.example:80": false, "localhost.example:80": false,
	} {
		if _, err := NewAccess(addr, "", nil); (err == nil) != open {
			t.Errorf("%s with no token: %v", addr, err)
		}
		if _, err := NewAccess(addr, secret, nil); err != nil {
			t.Errorf("%s with a token: %v", addr, err)
		}
	}
	for cause, args := range map[string][3]string{
		"too easy":        {":80", "short"},
		"host and a port": {"8080", secret},
		"--allow-host":    {"127.0.0.1:80", "", "lab.example"},
	} {
		if _, err := NewAccess(args[0], args[1], strings.Fields(args[2])); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", args, err, cause)
		}
	}
}

func TestCheckOrigin(t *testing.T) {
	local, _ := NewAccess("127.0.0.1:8080", "", nil)
	shared, _ := NewAccess(":8080", secret, []string{"Lab.example"})
	for _, c := range []struct {
		access             *Access
		host, path, header string
		allowed            bool
	}{
		{local, "127.0.0.1:8080", "/", "", true},
		{local, "LOCALHOST:9000", "/", "Origin=http://localhost:9000", true},
		{local, "[::1]:8080", "/", "", true},
		{local, "other.example:8080", "/", "", false},
		{local, "127.0.0.1.example", "/", "", false},
		{local, "192.0.2.1:8080", "/", "", false},
		{local, "", "/", "", false},
		{local, "127.0.0.1:8080", "/", "Origin=http://other.example", false},
		{local, "127.0.0.1:8080", "/", "Origin=http://127.0.0.1:9999", false},
		{local, "127.0.0.1:8080", "/", "Origin=null", false},
		{local, "127.0.0.1:8080", "/", "Sec-Fetch-Site=cross-site Sec-Fetch-Mode=navigate", true},
		{local, "127.0.0.1:8080", "/api/v1/search", "Sec-Fetch-Site=cross-site Sec-Fetch-Mode=navigate", false},
		{local, "127.0.0.1:8080", "/", "Sec-Fetch-Site=same-site Sec-Fetch-Mode=no-cors", false},
		{shared, "192.0.2.1:8080", "/", "", true},
		{shared, "lab.example", "/", "Origin=https://lab.example", true},
		{shared, "other.example", "/", "", false},
	} {
		r := httptest.NewRequest(http.MethodGet, c.path, nil)
		r.Host = c.host
		for field := range strings.FieldsSeq(c.header) {
			name, value, _ := strings.Cut(field, "=")
			r.Header.Set(name, value)
		}
		if err := c.access.CheckOrigin(r); (err == nil) != c.allowed {
			t.Errorf("host %q, %s, %s: %v", c.host, c.path, c.header, err)
		}
	}
}

func TestTokenAndSession(t *testing.T) {
	access, _ := NewAccess(":8080", secret, nil)
	request := func(header, value string) *http.Request {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set(header, value)
		return r
	}
	for value, want := range map[string]bool{"": false, "Bearer ": false, "Bearer " + secret[1:]: false, secret: false, "Bearer " + secret: true} {
		if access.Authorized(request("Authorization", value)) != want {
			t.Errorf("Authorization %q: want %v", value, want)
		}
	}
	w := httptest.NewRecorder()
	if access.SignIn(w, request("Origin", ""), "wrong") || len(w.Result().Cookies()) > 0 {
		t.Fatal("signed in with a wrong token")
	}
	w = httptest.NewRecorder()
	access.SignIn(w, request("Origin", ""), secret)
	cookie := w.Result().Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, secret) {
		t.Errorf("cookie %v", cookie)
	}
	if !access.Authorized(request("Cookie", cookie.Name+"="+cookie.Value)) || access.Authorized(request("Cookie", cookie.Name+"=x")) {
		t.Error("the session cookie is not what decides")
	}
}

func TestASessionOutlastsARestartButNotSigningOut(t *testing.T) {
	dir := t.TempDir()
	restart := func() *Access {
		access, _ := NewAccess("127.0.0.1:8080", "", nil)
		if err := access.KeepIn(dir); err != nil {
			t.Fatal(err)
		}
		return access
	}
	access := restart()
	var browsers [2]*http.Request
	for i := range browsers {
		w := httptest.NewRecorder()
		browsers[i] = httptest.NewRequest(http.MethodGet, "/", nil)
		if access.Authorized(browsers[i]) || access.SignIn(w, browsers[i], "") || !access.SignIn(w, browsers[i], access.OwnToken()) {
			t.Fatal("the server's own token is not what decides")
		}
		browsers[i].AddCookie(w.Result().Cookies()[0])
	}
	if err := access.SignOut(httptest.NewRecorder(), browsers[0]); err != nil {
		t.Fatal(err)
	}
	for _, access := range []*Access{access, restart()} {
		if left, stayed := access.Authorized(browsers[0]), access.Authorized(browsers[1]); left || !stayed {
			t.Errorf("the cookie that signed out is taken: %t; the other: %t", left, stayed)
		}
	}
}

func TestQueueBounds(t *testing.T) {
	q := NewQueue(2, 1, 100)
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	first, _ := q.Enter(t.Context(), 80)
	if _, err := q.Enter(expired, 80); !errors.Is(err, ErrBusy) {
		t.Errorf("a body that does not fit: %v", err)
	}
	second, _ := q.Enter(t.Context(), 0)
	if _, err := q.Enter(t.Context(), 0); !errors.Is(err, ErrBusy) || q.Length() != 2 {
		t.Errorf("a third request: %v, length %d", err, q.Length())
	}
	done, _ := q.Work(t.Context())
	if _, err := q.Work(expired); !errors.Is(err, ErrBusy) {
		t.Errorf("a second worker: %v", err)
	}
	done()
	first()
	second()
	if _, err := q.Enter(t.Context(), 100); err != nil || q.Length() != 1 {
		t.Errorf("after leaving: %v, length %d", err, q.Length())
	}
}
