// Package guard decides who may reach the server, and how much work it takes on at once.
package guard

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
)

// MinTokenLength keeps a token out of the reach of guessing.
const MinTokenLength = 16

// Access holds the rules for one listening address.
type Access struct {
	loopback bool
	hosts    []string
	token    string
	ownToken bool // none was given, so the server made one
	dir      string

	mu        sync.Mutex
	signedOut []string
}

// NewAccess returns the rules for a server that will listen on addr. On loopback it makes a token if none is given.
// hosts are further names by which the server may be called.
func NewAccess(addr, token string, hosts []string) (*Access, error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("--addr %q is not a host and a port, such as 127.0.0.1:8080", addr)
	}
	a := &Access{loopback: isLoopback(hostName(host)), token: cmp.Or(token, rand.Text()), ownToken: token == ""}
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
