// Package page gives the text and tables of an HTML page, as editors such as noScribe and oTranscribe save one.
package page

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	Start = regexp.MustCompile(`(?is)^(?:<\?xml[^>]*>|<!--.*?-->|\s)*<(?:!doctype html|html|head|body|meta|p|div|span|table|h\d|b)[\s>]`)

	blocks = wording.Set("p div br li h1 h2 h3 h4 h5 h6 tr dt dd blockquote pre section article table")
	unseen = wording.Set("script style title template")
	// anchorTime is noScribe's start of a segment, in milliseconds.
	anchorTime = regexp.MustCompile(`^ts_(\d+)_`)
	spaces     = strings.NewReplacer("\n", " ", "\r", " ")
)

// Open returns a line for each paragraph and each row of a table, the same without the tables, and the tables' rows.
// A time that the markup holds is written out in brackets.
func Open(r io.Reader) (text, prose []byte, rows [][]string, err error) {
	var line []byte
	var cells []string
	tables, skip := 0, false
	for tokens := html.NewTokenizer(io.MultiReader(r, strings.NewReader("<p>"))); ; {
		tokens.Next()
		t := tokens.Token()
		switch start := timeOf(t); {
		case t.Type == html.ErrorToken:
			if tokens.Err() != io.EOF {
				err = tokens.Err()
			}
			return text, prose, rows, err
		case t.Type == html.TextToken && !skip:
			line = append(line, spaces.Replace(t.Data)...)
		case t.Type == html.TextToken || t.Type == html.CommentToken:
		case start.Kind != clock.None:
			whole := int(start.Seconds)
			line = fmt.Appendf(line, " [%d:%02d:%06.3f] ", whole/3600, whole/60%60, start.Seconds-float64(whole/60*60))
		case tables > 0 && t.Type == html.EndTagToken && (t.Data == "td" || t.Data == "th"):
			cells, line = append(cells, strings.Join(strings.Fields(string(line)), " ")), line[:0]
		case tables > 0 && cells != nil && (t.Data == "tr" || t.Data == "table"):
			text, rows, cells = append(text, strings.Join(cells, "\t")+"\n"...), append(rows, cells), nil
		case tables > 0 && blocks[t.Data]:
			line = append(line, ' ')
		case blocks[t.Data]:
			said := strings.Join(strings.Fields(string(line)), " ")
			if line = line[:0]; table.Trim(said) != "" {
				text, prose = append(text, said+"\n"...), append(prose, said+"\n"...)
			}
		}
		if t.Type != html.TextToken {
			skip = t.Type == html.StartTagToken && (unseen[t.Data] || t.Data == "span" && timeOf(t).Kind != clock.None) // which shows it again
		}
		if t.Data == "table" && t.Type == html.StartTagToken {
			tables++
		} else if t.Data == "table" && t.Type == html.EndTagToken {
			tables = max(tables-1, 0)
		}
	}
}

func timeOf(t html.Token) (start clock.Time) {
	for _, attr := range t.Attr {
		if m := anchorTime.FindStringSubmatch(attr.Val); m != nil && attr.Key == "name" {
			start, _, _ = clock.Parse(m[1], clock.InMilliseconds)
		} else if attr.Key == "data-timestamp" {
			start, _, _ = clock.Parse(attr.Val, clock.InSeconds)
		}
	}
	return start
}
