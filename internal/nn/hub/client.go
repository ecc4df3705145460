package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	attempts     = 5
	longestPause = 5*time.Minute + time.Second // the hub counts requests over five minutes
)

// client makes requests to the hub and decides which failures deserve another try.
type client struct {
	endpoint *url.URL
	token    string
	warn     func(string)
	http     *http.Client
	greeting time.Duration // to wait for a file's description
	patience time.Duration // to wait for more of its content
	pause    time.Duration // before the first retry; it doubles
}

func newClient(home string, warn func(string)) (*client, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("HF_ENDPOINT must be an address such as https://huggingface.co")
	}
	c := &client{endpoint: endpoint, token: cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN")), warn: warn, pause: 250 * time.Millisecond}
	c.greeting, c.patience = timeout("HF_HUB_ETAG_TIMEOUT", 10), timeout("HF_HUB_DOWNLOAD_TIMEOUT", 30)
	if c.token == "" {
		saved, _ := os.ReadFile(cmp.Or(pathIn("HF_TOKEN_PATH"), filepath.Join(home, "token"))) // most users have none
		c.token = string(saved)
	}
	c.token = strings.TrimSpace(c.token)
	c.http = &http.Client{CheckRedirect: c.redirect}
	return c, nil
}

func timeout(variable string, seconds int64) time.Duration {
	if set, err := strconv.ParseInt(os.Getenv(variable), 10, 32); err == nil && set > 0 {
		seconds = set
	}
	return time.Duration(seconds) * time.Second
}

// redirect is stricter than net/http, which would pass the token to a subdomain or another port.
func (c *client) redirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if next.URL.Scheme == c.endpoint.Scheme && next.URL.Host == c.endpoint.Host {
		return nil
	}
	if next.Method == http.MethodHead {
		return http.ErrUseLastResponse // the checksum is the hub's word, not the file store's
	}
	next.Header.Del("Authorization")
	return nil
}

// request asks for a file's bytes from offset on. The caller closes the body.
func (c *client) request(ctx context.Context, method, repo, revision, name string, offset int64) (*http.Response, error) {
	address := c.endpoint.JoinPath(repo, "resolve", revision, name).String()
	response, err := c.send(ctx, method, address, c.token, offset)
	if err == nil && response.StatusCode == http.StatusUnauthorized && c.token != "" { // a stale token bars even a public model
		response.Body.Close()
		if response, err = c.send(ctx, method, address, "", offset); err == nil && (response.StatusCode < 400 || response.StatusCode == http.StatusNotFound) {
			c.token = ""
			c.warn(c.endpoint.Host + " refused your token, so it is not being used; renew or remove HF_TOKEN, or the one that hf auth login saved")
		}
	}
	if err != nil || response.StatusCode < 400 {
		return response, err
	}
	response.Body.Close()
	return nil, c.refusal(repo, response)
}

func (c *client) send(ctx context.Context, method, address, token string, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "mechtrace")
	request.Header.Set("Accept-Encoding", "identity") // sizes and ranges must count the file's own bytes
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := c.http.Do(request)
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // its address may be a signed one
		}
		return nil, temporaryError{error: unreachableError{c.endpoint.Host, err}}
	}
	return response, nil
}

// rateLimit matches the seconds until a limit is renewed: "resolvers";r=0;t=55.
var rateLimit = regexp.MustCompile(`;\s*t\s*=\s*(\d{1,6})`)

func askedWait(header http.Header) time.Duration {
	seconds, _ := strconv.ParseInt(header.Get("Retry-After"), 10, 32)
	for _, m := range rateLimit.FindAllStringSubmatch(strings.Join(header.Values("RateLimit"), ","), -1) {
		renewal, _ := strconv.ParseInt(m[1], 10, 32)
		seconds = max(seconds, renewal+1) // it is rounded down
	}
	return time.Duration(seconds) * time.Second
}

func (c *client) refusal(repo string, response *http.Response) error {
	host, status := c.endpoint.Host, response.StatusCode
	switch {
	case status == http.StatusNotFound:
		return fmt.Errorf("%w on %s (HTTP 404); check the name", ErrNotFound, host)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		token := "set HF_TOKEN to a read token from that account"
		if c.token != "" {
			token = "check that HF_TOKEN is a valid read token from that account"
		}
		return fmt.Errorf("%s refused access (HTTP %d). If the name is right, the model is gated or private: sign in and accept its licence at %s, then %s",
			host, status, c.endpoint.JoinPath(repo).Redacted(), token)
	case status == http.StatusTooManyRequests:
		return temporaryError{fmt.Errorf("%s is limiting requests (HTTP 429); try again in a few minutes, or set HF_TOKEN for a higher limit", host),
			askedWait(response.Header)}
	case status >= 500 || status == http.StatusRequestTimeout:
		return temporaryError{error: fmt.Errorf("%s is having trouble (HTTP %d); try again later", host, status)}
	}
	return fmt.Errorf("%s answered HTTP %d", host, status)
}

// retry calls try until it succeeds, fails for good, or has failed too often in a row without getting further.
func (c *client) retry(ctx context.Context, try func() (further bool, err error)) error {
	for failures := 0; ; {
		start := time.Now()
		further, err := try()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		temporary, ok := errors.AsType[temporaryError](err)
		if !ok {
			return err
		}
		if further {
			failures = 0
		}
		pause := min(max(c.pause<<failures, temporary.wait), longestPause)
		if failures++; failures == attempts {
			return temporary.error
		}
		if !further && time.Since(start)+pause >= 5*time.Second { // long enough to look like a hang
			c.warn(fmt.Sprintf("%s is busy or not answering; trying again in %v", c.endpoint.Host, pause))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type temporaryError struct {
	error
	wait time.Duration // that the server asked for
}

type unreachableError struct {
	host  string
	cause error
}

func (e unreachableError) Error() string {
	return fmt.Sprintf("%s cannot be reached (%v)", e.host, e.cause)
}
