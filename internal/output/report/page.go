package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

//go:embed assets
var assets embed.FS

// Assets returns the views' scripts and style sheet, for the app to serve.
func Assets() fs.FS {
	sub, _ := fs.Sub(assets, "assets") // It fails only for a malformed name.
	return sub
}

// modules lists the report's scripts, each after those that it imports.
var modules = []string{"dom.js", "moments.js", "chart.js", "timeline.js", "transcript.js", "speakers.js", "episodes.js", "recording.js", "conversation.js", "overview.js", "intervals.js", "sequences.js", "findings.js", "student.js", "report.js"}

// One file cannot hold several modules, so they are joined into one. That asks two things of them:
// an import takes one line, and no two declare the same name.
var moduleSyntax = regexp.MustCompile(`(?m)^import .*\n|^export `)

// page returns the report's HTML before and after its data.
var page = sync.OnceValues(func() (before, after string) {
	var joined strings.Builder
	for _, name := range modules {
		joined.WriteString(moduleSyntax.ReplaceAllString(asset(name), ""))
	}
	script, style := joined.String(), asset("view.css")
	before, after, _ = strings.Cut(strings.NewReplacer(
		"{{script}}", script, "{{script-hash}}", policyHash(script), "{{style}}", style, "{{style-hash}}", policyHash(style),
	).Replace(asset("report.html")), "{{data}}\n")
	return before, after
})

// asset returns a file with the line endings that a browser hashes, whatever the checkout's are.
func asset(name string) string {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func policyHash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
