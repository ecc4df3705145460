package guard

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
)

// The files that KeepIn keeps.
const (
	TokenFile     = "token"
	signedOutFile = "signed-out"
)

// KeepIn makes a token of the server's own, and the list of sessions that have signed out, outlast a restart.
func (a *Access) KeepIn(dir string) error {
	a.dir = dir
	kept, tokenErr := a.read(TokenFile)
	ended, err := a.read(signedOutFile)
	if err = errors.Join(tokenErr, err); err != nil {
		return err
	}
	a.signedOut = strings.Fields(ended)
	switch {
	case !a.ownToken:
	case len(kept) >= MinTokenLength:
		a.token = kept
		return os.Chmod(filepath.Join(dir, TokenFile), 0o600) // A copy of the folder may have loosened it.
	default:
		return atomicfile.WritePrivate(filepath.Join(dir, TokenFile), []byte(a.token+"\n"))
	}
	return nil
}

func (a *Access) read(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(a.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return strings.TrimSpace(string(data)), err
}

// OwnToken returns the token if the server made it, and otherwise nothing.
func (a *Access) OwnToken() string {
	if a.ownToken {
		return a.token
	}
	return ""
}

// Authorized reports whether the request carries the token or a session.
func (a *Access) Authorized(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return sameSecret(token, a.token)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sessionOf(r) != ""
}

// sessionOf returns the id of the request's session, if that is genuine and has not signed out.
func (a *Access) sessionOf(r *http.Request) string {
	cookie, err := r.Cookie(a.cookie("").Name)
	if err != nil {
		return ""
	}
	id, signature, _ := strings.Cut(cookie.Value, ".")
	if !sameSecret(signature, a.sign("session "+id)) || slices.Contains(a.signedOut, id) {
		return ""
	}
	return id
}

// SignIn gives a browser a session if the token is right. It stores nothing, so it works on a full disk.
func (a *Access) SignIn(w http.ResponseWriter, r *http.Request, token string) bool {
	if !sameSecret(token, a.token) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sessionOf(r) == "" { // A second session would outlive signing out.
		id := rand.Text()
		cookie := a.cookie(id + "." + a.sign("session "+id))
		cookie.Secure = strings.HasPrefix(r.Header.Get("Origin"), "https:")
		http.SetCookie(w, cookie)
	}
	return true
}

// SignOut ends the request's session for good, so that no copy of its cookie works.
func (a *Access) SignOut(w http.ResponseWriter, r *http.Request) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if id := a.sessionOf(r); id != "" {
		ended := append(slices.Clip(a.signedOut), id)
		if err := atomicfile.WritePrivate(filepath.Join(a.dir, signedOutFile), []byte(strings.Join(ended, "\n")+"\n")); err != nil {
			return fmt.Errorf("you are still signed in: %w", err)
		}
		a.signedOut = ended
	}
	cookie := a.cookie("")
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	return nil
}

// cookie is named after the token, since browsers share cookies among the ports of a host.
func (a *Access) cookie(value string) *http.Cookie {
	return &http.Cookie{Name: "mechtrace_session_" + a.sign("name")[:8], Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode}
}

func (a *Access) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(a.token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// sameSecret compares digests, so that the time taken tells nothing, not even the length.
func sameSecret(given, want string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
