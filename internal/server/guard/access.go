// Package guard decides who may reach the server, and how much work it takes on at once.
package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// MinTokenLength keeps a token out of the reach of guessing.
const MinTokenLength = 16

const sessionCookie = "mechtrace_session"

// Access holds the rules for one listening address.
type Access struct {
	loopback bool
	hosts    []string
	token    string
}

// NewAccess returns the rules for a server that will listen on addr. Any address but loopback needs a token.
// hosts are further names by which the server may be called.
func NewAccess(addr, token string, hosts []string) (*Access, error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("--addr %q is not a host and a port, such as 127.0.0.1:8080", addr)
	}
	a := &Access{loopback: isLoopback(hostName(host)), token: token}
	if token == "" && !a.loopback {
		return nil, fmt.Errorf("--addr %s can be reached from other computers, so it needs a token: set MECHTRACE_TOKEN or --token to a secret of at least %d characters", addr, MinTokenLength)
	}
	if token != "" && len(token) < MinTokenLength {
		return nil, fmt.Errorf("the token is too easy to guess: use at least %d characters", MinTokenLength)
	}
	if token == "" && len(hosts) > 0 {
		return nil, errors.New("--allow-host lets other computers in through a proxy, so it needs a token: set MECHTRACE_TOKEN or --token")
	}
	if !a.loopback {
		machine, _ := os.Hostname()
		hosts = append([]string{host, machine}, hosts...)
	}
	for _, name := range hosts {
		if name != "" {
			a.hosts = append(a.hosts, hostName(name))
		}
	}
	return a, nil
}

// Loopback reports whether only this computer can connect.
func (a *Access) Loopback() bool { return a.loopback }

func hostName(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.Trim(hostPort, "[]"))
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// CheckOrigin refuses a request that another web site could have caused: by rebinding its own name to this
// address (Host), or by a form, a script or an embedded resource (Origin, Sec-Fetch-Site).
func (a *Access) CheckOrigin(r *http.Request) error {
	host := hostName(r.Host)
	_, notAnIP := netip.ParseAddr(host) // A bare address cannot be rebound.
	if !isLoopback(host) && !slices.Contains(a.hosts, host) && (a.loopback || notAnIP != nil) {
		return errors.New("this server does not answer to that host name; use its address, or start serve with --allow-host")
	}
	foreign := errors.New("requests from other web sites are refused")
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return foreign
		}
	}
	followsLink := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && !followsLink {
		return foreign
	}
	return nil
}

// Authorized reports whether the request carries the token or a session, or needs neither.
func (a *Access) Authorized(r *http.Request) bool {
	if a.token == "" {
		return true
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return sameSecret(token, a.token)
	}
	cookie, err := r.Cookie(sessionCookie)
	return err == nil && sameSecret(cookie.Value, a.session())
}

// SignIn gives a browser its session cookie if the token is right.
func (a *Access) SignIn(w http.ResponseWriter, r *http.Request, token string) bool {
	if !sameSecret(token, a.token) {
		return false
	}
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: a.session(), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
	return true
}

// SignOut takes a browser's session cookie away.
func (a *Access) SignOut(w http.ResponseWriter) {
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode, MaxAge: -1})
}

// NeedsToken reports whether browsers must sign in.
func (a *Access) NeedsToken() bool { return a.token != "" }

func (a *Access) session() string {
	mac := hmac.New(sha256.New, []byte(a.token))
	mac.Write([]byte(sessionCookie))
	return hex.EncodeToString(mac.Sum(nil))
}

// sameSecret compares digests, so that the time taken tells nothing, not even the length.
func sameSecret(given, want string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// SetHeaders keeps a page to its own origin, and keeps what it shows out of the browser's disk cache.
func SetHeaders(h http.Header) {
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src blob:; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}
