package wheel

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jdx/go-netrc"
)

// A client reaches an index as pip's settings say, and reads a folder as a page of links.
type client struct {
	*http.Transport
	unverified   *http.Transport // for trusted hosts
	trustedHosts []string
	logins       map[string]*url.Userinfo // by scheme, host and port
	patience     time.Duration
}

func newClient(pip settings) (*client, error) {
	c := &client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}, trustedHosts: strings.Fields(pip["trusted-host"]),
		logins: map[string]*url.Userinfo{}, patience: time.Minute,
	}
	if seconds, err := strconv.ParseFloat(cmp.Or(pip["timeout"], pip["default-timeout"]), 64); err == nil && seconds > 0 {
		c.patience = time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	var err error
	if c.TLSClientConfig, err = certificates(pip); err != nil {
		return nil, err
	}
	if proxy := pip["proxy"]; proxy != "" {
		if !strings.Contains(proxy, "://") {
			proxy = "http://" + proxy
		}
		address, err := url.Parse(proxy)
		if err != nil {
			return nil, errors.New("pip's proxy setting is not an address")
		}
		c.Proxy = http.ProxyURL(address)
	}
	c.unverified = c.Clone()
	c.unverified.TLSClientConfig.InsecureSkipVerify = true
	c.RegisterProtocol("file", http.NewFileTransport(http.Dir("/")))
	return c, nil
}

func certificates(pip settings) (*tls.Config, error) {
	config := new(tls.Config)
	if path := cmp.Or(pip["cert"], os.Getenv("REQUESTS_CA_BUNDLE"), os.Getenv("CURL_CA_BUNDLE")); path != "" {
		bundle, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("pip's cert setting: %w", err)
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("pip's cert setting: %s holds no certificate", path)
		}
	}
	if path := pip["client-cert"]; path != "" {
		own, err := tls.LoadX509KeyPair(path, path)
		if err != nil {
			return nil, fmt.Errorf("pip's client-cert setting: %w", err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

// RoundTrip gives each host only its own login, wherever links and redirects lead.
func (c *client) RoundTrip(r *http.Request) (*http.Response, error) {
	if login := c.loginFor(r.URL); login != nil {
		password, _ := login.Password()
		r = r.Clone(r.Context())
		r.SetBasicAuth(login.Username(), password)
	}
	if slices.Contains(c.trustedHosts, r.URL.Host) || slices.Contains(c.trustedHosts, r.URL.Hostname()) {
		return c.unverified.RoundTrip(r)
	}
	return c.Transport.RoundTrip(r)
}

func (c *client) loginFor(address *url.URL) *url.Userinfo {
	if login := c.logins[address.Scheme+address.Host]; login != nil {
		return login
	}
	home, _ := os.UserHomeDir()
	if file, err := netrc.Parse(cmp.Or(os.Getenv("NETRC"), filepath.Join(home, ".netrc"))); err == nil {
		if machine := file.Machine(address.Hostname()); machine != nil {
			return url.UserPassword(machine.Get("login"), machine.Get("password"))
		}
	}
	return nil
}

// get passes at most limit bytes of a file to use, piece by piece. It returns where redirects led.
func (c *client) get(ctx context.Context, address *url.URL, limit int, use func([]byte) error) (*url.URL, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(c.patience, func() { cancel(fmt.Errorf("nothing came for %v", c.patience)) })
	defer stalled.Stop()
	request := (&http.Request{URL: address, Header: http.Header{"Accept": {"text/html, */*;q=0.1"}}}).WithContext(ctx)
	final := address
	follower := http.Client{Transport: c, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if final = next.URL; len(earlier) > 10 {
			return errors.New("it redirects for ever")
		}
		return nil
	}}
	response, err := follower.Do(request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	body, piece := io.LimitReader(response.Body, int64(limit)), make([]byte, 1<<16)
	for {
		n, err := body.Read(piece)
		stalled.Reset(c.patience)
		if err = cmp.Or(use(piece[:n]), err); err == io.EOF {
			return final, nil
		} else if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
}
