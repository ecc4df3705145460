// Package records reads JSON by its structure: it finds the list of turns, segments or words wherever that is nested.
package records

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/page"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tabular"
)

// Start matches JSON under a comment or a code fence too, which is refused, but as JSON, which names the cause.
var Start = regexp.MustCompile("^((//|/\\*|#|```).*\\s+)*" + `(\{\s*["'}]|\[\s*[\[{\]"]|[\[{]$)`)

// Read reads segments as a table, and words a sentence at a time. JSON that only wraps an editor's page goes to readPage.
func Read(in *input.Collector, text *charset.Text, readPage func(*input.Collector, *charset.Text) error) error {
	w := &walker{opt: &in.Opt, keys: map[string]*key{}}
	values, err := w.parse(text)
	if len(values) > 1 {
		in.SetFormat("jsonl")
		values = []node{{kind: '[', kids: values}}
	}
	if in.SetFormat("json"); err != nil {
		return err
	}
	all := w.value(values[0], "", false)
	switch {
	case w.err != nil:
		return w.err
	case w.keys["segments"] != nil && !all.isNamed() && all.size() == 0:
		return errors.New("its list of turns is empty; check that the export finished, or leave the file out")
	case len(all.records) == 0:
		return input.NotTranscript{Err: setting.Errorf(`its JSON has no objects with a "text"; name the key that holds it with %v`, setting.TextColumn)}
	case len(all.records) == 1 && !all.isNamed() && page.Start.MatchString(all.records[0].text):
		return readPage(in, charset.UTF8([]byte(all.records[0].text)))
	}
	byChannel := nameByChannel(all.records)
	if all.isWords() && in.Opt.TextColumn == "" {
		in.Note("%s, a list of words", text.Encoding)
		return readWords(in, all.records, byChannel)
	}
	if byChannel {
		slices.SortStableFunc(all.records, byStart)
	}
	for i := 0; (byChannel || w.derived) && i < len(all.records); i++ {
		r := &all.records[i]
		r.fields = append([]node{{key: w.key("speaker"), scalar: r.speaker}}, r.fields...)
	}
	in.Note("%s", text.Encoding)
	return tabular.Read(in, []*table.Table{tabulate(in, all.records)})
}

func conversationName(in *input.Collector, r record) string {
	return strings.TrimSuffix(in.Name+"/"+r.group, "/")
}

// tabulate lays the records out under the keys that any of them has.
func tabulate(in *input.Collector, records []record) *table.Table {
	const mostKeys = 256
	var header []string
	columns := map[string]int{}
	named := false
	for _, r := range records {
		for _, f := range r.fields {
			if _, ok := columns[f.key.plain]; !ok && (len(header) < mostKeys || (f.key.speaker || f.key.text) && len(header) < 2*mostKeys) {
				columns[f.key.plain], header, named = len(header), append(header, f.key.name), named || f.key.group
			}
		}
	}
	grouped := !named && slices.ContainsFunc(records, func(r record) bool { return r.group != "" })
	if grouped {
		header = append(header, "conversation")
	}
	return table.FromRecords(header, len(records), func(i int, cells []string) {
		for _, f := range records[i].fields {
			if column, ok := columns[f.key.plain]; ok && cells[column] == "" {
				cells[column] = f.scalar
			}
		}
		if grouped {
			cells[len(cells)-1] = conversationName(in, records[i])
		}
	})
}
