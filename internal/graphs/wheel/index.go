package wheel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"golang.org/x/net/html"
)

const (
	defaultIndex = "https://pypi.org/simple"
	largestPage  = 64 << 20
)

// patience is how long a download may stall. A mirror can take minutes to fetch a file for the first time.
var patience = 3 * time.Minute

// An index is a Python package index. Its login is kept out of its address, which messages quote.
type index struct {
	address *url.URL
	login   *url.Userinfo
}

func chosenIndex() (index, error) {
	address, err := url.Parse(cmp.Or(os.Getenv("PIP_INDEX_URL"), defaultIndex))
	if err != nil || address.Host == "" { // the error would quote any password
		return index{}, errors.New("PIP_INDEX_URL is not a web address")
	}
	login := address.User
	address.User, address.Path = nil, cmp.Or(address.Path, "/")
	return index{address, login}, nil
}

// RoundTrip gives the login to the index alone, wherever links and redirects lead.
func (x index) RoundTrip(r *http.Request) (*http.Response, error) {
	if x.login != nil && r.URL.Scheme == x.address.Scheme && r.URL.Host == x.address.Host {
		password, _ := x.login.Password()
		r = r.Clone(r.Context())
		r.SetBasicAuth(x.login.Username(), password)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// find returns the address of a project's file.
func (x index) find(ctx context.Context, project, name string) (*url.URL, error) {
	var page bytes.Buffer
	base, err := x.get(ctx, x.address.JoinPath(project+"/"), largestPage, &page, func(int) {})
	if err != nil {
		return nil, err
	}
	document, err := html.Parse(&page)
	if err != nil {
		return nil, err
	}
	for node := range document.Descendants() {
		for _, attribute := range node.Attr {
			if link, err := base.Parse(attribute.Val); attribute.Key == "href" && err == nil && path.Base(link.Path) == name {
				return link, nil
			}
		}
	}
	return nil, fmt.Errorf("it does not list %s", name)
}

// get copies at most limit bytes of a file to w, and returns where redirects led.
func (x index) get(ctx context.Context, address *url.URL, limit int, w io.Writer, progress func(done int)) (*url.URL, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing came for %v", patience)) })
	defer stalled.Stop()
	request := &http.Request{URL: address, Header: http.Header{"Accept": {"text/html, */*;q=0.1"}}}
	response, err := (&http.Client{Transport: x}).Do(request.WithContext(ctx))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	for body, done := io.LimitReader(response.Body, int64(limit)), 0; ; stalled.Reset(patience) {
		n, err := io.CopyN(w, body, 1<<16)
		done += int(n)
		if progress(done); err == io.EOF {
			return response.Request.URL, nil
		} else if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
}
