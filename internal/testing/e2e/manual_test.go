//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var repository = os.DirFS("../../..")

// A page is one of the manual's, with its fenced blocks taken out of its prose.
type page struct {
	name, prose string
	blocks      []block
}

// A block's fence gives its language, and may then name it as a file.
type block struct{ language, file, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")

func readPage(t *testing.T, name string) page {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	check(t, err)
	p := page{name: name, prose: fenced.ReplaceAllString(string(text), "")}
	for _, found := range fenced.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block{found[1], found[2], found[3]})
	}
	return p
}

func readPages(t *testing.T, patterns ...string) (pages []page) {
	t.Helper()
	for _, pattern := range patterns {
		names, err := fs.Glob(repository, pattern)
		if check(t, err); names == nil {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, name := range names {
			pages = append(pages, readPage(t, name))
		}
	}
	return pages
}

// manual returns the pages that are not generated.
func manual(t *testing.T) []page { return readPages(t, "README.md", "CHANGELOG.md", "docs/*.md") }

// captured returns the first group of each match.
func captured(pattern, text string) (all []string) {
	for _, found := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, found[1])
	}
	return all
}

// anchors are the headings' as GitHub makes them.
func (p page) anchors() (all []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range captured(`(?m)^#+ (.*)`, p.prose) {
		all = append(all, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return all
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, p := range append(manual(t), readPages(t, "docs/reference/*.md", "internal/example/README.md", "internal/example/data/README.md")...) {
		for _, link := range captured(`\]\(([^):]+)\)`, p.prose) {
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s: %v", p.name, link, err)
			} else if hasAnchor && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, which has no such heading", p.name, link)
			}
		}
	}
}

func TestTheCodeNamesOnlyPagesThatExist(t *testing.T) {
	check(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "testdata", "bin", "dist"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains([]string{".go", ".js", ".html", ".json", ".py", ".sh", ".yaml"}, path.Ext(name)) && path.Dir(name) != "scripts":
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		for _, named := range captured(`\b(docs/[a-z/-]+\.md)`, string(text)) {
			if _, err := fs.Stat(repository, named); err != nil {
				t.Errorf("%s names %s, which does not exist", name, named)
			}
		}
		return err
	}))
}
