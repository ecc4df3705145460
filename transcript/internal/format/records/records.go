// Package records reads JSON, as a table of its records or as a speech service's words.
package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tabular"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
)

// Read reads Whisper's and WhisperX's output, JSON Lines, and arrays of rows, as a table, unless a service's layout fits.
func Read(in *input.Collector, text *charset.Text) error {
	open := func() io.Reader { return transform.NewReader(text.Reader(), &nanAsNull{}) }
	w := &jsonWalker{Decoder: json.NewDecoder(open()), opt: &in.Opt, keys: map[string]keyInfo{}}
	w.UseNumber()
	all, values, err := w.list(0)
	if err == nil {
		if _, err = w.Token(); err == io.EOF {
			err = nil
		}
	}
	if values > 1 {
		in.SetFormat("jsonl")
	}
	in.SetFormat("json")
	if err == nil && in.Opt.TextColumn == "" {
		if name, words := findService(open, w.keys); words != nil {
			in.Note("%s, read as %s", text.Encoding, name)
			return readWords(in, words)
		}
	}
	switch {
	case err != nil:
		return explainWalk(in, err, text, w.InputOffset())
	case len(all.records) == 0 && all.isList:
		return errors.New("its list of turns is empty; check that the export finished, or leave the file out")
	case len(all.records) == 0:
		return input.NotTranscript{Err: setting.Errorf(`its JSON has no objects with a "text"; name the key that holds it with %v`,
			setting.TextColumn)}
	}
	in.Note("%s", text.Encoding)
	return tabular.Read(in, []*table.Table{w.tabulate(all.records, in.Name)})
}

func explainWalk(in *input.Collector, err error, text *charset.Text, offset int64) error {
	if _, ok := errors.AsType[*json.SyntaxError](err); !ok && err != io.EOF && err != io.ErrUnexpectedEOF {
		return err
	}
	return fmt.Errorf("%w; mend it, or export it again", settings.ExplainJSON(err, func(int64) int {
		before, _ := io.ReadAll(io.LimitReader(transform.NewReader(text.Reader(), &nanAsNull{}), offset))
		return 1 + strings.Count(string(before), "\n")
	}))
}

// tabulate lays the records out under the keys that any of them has.
func (w *jsonWalker) tabulate(records []record, fileName string) *table.Table {
	var header []string
	columns := map[string]int{}
	named := false
	for _, r := range records {
		for _, f := range r.fields {
			info := w.info(f.key)
			if _, ok := columns[info.plain]; !ok && (len(header) < maxJSONKeys || (info.speaker || info.text) && len(header) < 2*maxJSONKeys) {
				columns[info.plain], header, named = len(header), append(header, f.key), named || info.group
			}
		}
	}
	grouped := !named && slices.ContainsFunc(records, func(r record) bool { return r.group != "" })
	if grouped {
		header = append(header, "conversation")
	}
	return table.FromRecords(header, len(records), func(i int, cells []string) {
		for _, f := range records[i].fields {
			if column, ok := columns[w.info(f.key).plain]; ok && f.value != "" {
				cells[column] = f.value
			}
		}
		if grouped {
			cells[len(cells)-1] = strings.TrimSuffix(fileName+"/"+records[i].group, "/")
		}
	})
}

// nanAsNull rewrites the NaN that Python puts in JSON, as WhisperX does for a word with no time.
type nanAsNull struct{ inString, escaped bool }

func (t *nanAsNull) Reset() { *t = nanAsNull{} }

func (t *nanAsNull) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for ; nSrc < len(src); nDst, nSrc = nDst+1, nSrc+1 {
		if len(dst)-nDst < len("null") {
			return nDst, nSrc, transform.ErrShortDst
		}
		c := src[nSrc]
		switch dst[nDst] = c; {
		case t.inString:
			t.inString, t.escaped = t.escaped || c != '"', !t.escaped && c == '\\'
		case c == '"':
			t.inString = true
		case c != 'N':
		case len(src)-nSrc < len("NaN") && !atEOF:
			return nDst, nSrc, transform.ErrShortSrc
		case string(src[nSrc:min(nSrc+3, len(src))]) == "NaN":
			nDst, nSrc = nDst+copy(dst[nDst:], "null")-1, nSrc+2
		}
	}
	return nDst, nSrc, nil
}

// Start matches JSON under a comment or a code fence too, which is refused, but as JSON, which names the cause.
var Start = regexp.MustCompile("^((//|/\\*|#|```).*\\s+)*" + `(\{\s*["'}]|\[\s*[\[{\]"]|[\[{]$)`)
