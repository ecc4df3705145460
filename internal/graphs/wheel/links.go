package wheel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

const largestPage = 64 << 20

// find returns the address of the named file. The source is that file, a folder, or a page of links.
func (c *client) find(ctx context.Context, source, name string) (*url.URL, error) {
	address, err := addressOf(source)
	if err != nil {
		return nil, err
	}
	if address.User != nil {
		c.logins[address.Scheme+address.Host], address.User = address.User, nil
	}
	if path.Base(address.Path) == name {
		return address, nil
	}
	var page bytes.Buffer
	address, err = c.get(ctx, address, largestPage, func(piece []byte) error {
		_, err := page.Write(piece)
		return err
	})
	if err != nil {
		return nil, err
	}
	document, err := html.Parse(&page)
	if err != nil {
		return nil, err
	}
	for node := range document.Descendants() {
		for _, attribute := range node.Attr {
			link, err := address.Parse(attribute.Val)
			switch {
			case attribute.Key != "href" || err != nil:
			case node.Data == "base":
				address = link
			case path.Base(link.Path) == name:
				return link, nil
			}
		}
	}
	return nil, fmt.Errorf("it does not list %s", name)
}

func addressOf(source string) (*url.URL, error) {
	if strings.Contains(source, "://") {
		address, err := url.Parse(source)
		if err != nil { // its words would quote any password
			return nil, errors.New("it is not a valid address")
		}
		return address, nil
	}
	if rest, ok := strings.CutPrefix(source, "~/"); ok {
		home, _ := os.UserHomeDir()
		source = filepath.Join(home, rest)
	}
	local, err := filepath.Abs(source)
	return &url.URL{Scheme: "file", Path: local}, err
}

var credentials = regexp.MustCompile(`://.*@`)

// withoutCredentials drops the user's name too, since a token often stands there.
func withoutCredentials(source string) string { return credentials.ReplaceAllString(source, "://") }
