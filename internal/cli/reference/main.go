// Reference writes what is generated from the code: the pages in docs/reference, and the columns by which package
// ours knows a table of results. A test fails when one is stale.
package main

//go:generate go run .

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// root is the repository's, from this folder.
const root = "../../.."

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

func generate() (map[string]string, error) {
	document, err := os.ReadFile(filepath.Join(root, openAPI))
	if err != nil {
		return nil, err
	}
	routes, err := routesPage(document)
	return map[string]string{
		"docs/reference/flags.md":           flagsPage(),
		"docs/reference/columns.md":         columnsPage(),
		"docs/reference/routes.md":          routes,
		"internal/files/ours/telltales.txt": telltales(),
	}, err
}

const command = "go generate ./internal/cli/reference"

// A page is Markdown under way.
type page struct{ strings.Builder }

func newPage(title, source string) *page {
	p := &page{}
	fmt.Fprintf(p, "<!-- Generated from %s by `%s`. Do not edit. -->\n\n# %s\n", source, command, title)
	return p
}

func (p *page) block(text string) {
	if text != "" {
		fmt.Fprintf(p, "\n%s\n", strings.TrimRight(text, "\n"))
	}
}

func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	line := func(cells []string) {
		for _, cell := range cells {
			fmt.Fprintf(p, "| %s ", escape.Replace(cell))
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
	line(header)
	p.WriteString(strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		line(row)
	}
}

func code(text string) string { return "`" + text + "`" }

// link points to a heading of the same page.
func link(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ToLower(strings.ReplaceAll(heading, " ", "-")))
}

// joined makes a list in words, such as "a, b or c".
func joined(items []string, last string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + last + " " + items[len(items)-1]
}

// sentences joins those that are not empty, with a full stop after each.
func sentences(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, strings.TrimSuffix(part, ".")+".")
		}
	}
	return strings.Join(kept, " ")
}
