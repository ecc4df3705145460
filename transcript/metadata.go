package transcript

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// Metadata gives conversations, by their names, the values of attributes, by theirs.
type Metadata map[string]map[string]string

// LoadMetadata reads the file at path with ParseMetadata.
func LoadMetadata(path string) (Metadata, error) {
	data, err := readSettings(path)
	var m Metadata
	if err == nil {
		m, err = ParseMetadata(data)
	}
	if err != nil {
		return nil, fmt.Errorf("Options.Metadata %s: %w", path, err)
	}
	return m, nil
}

// ParseMetadata reads a table whose "conversation" column holds names, and whose other columns are attributes.
func ParseMetadata(data []byte) (Metadata, error) {
	isName := func(header string) bool { return conversationHeaders.rank(header) == 0 }
	tables, err := table.Open(table.Bytes(data), table.Options{Header: func(cells []string) table.Match {
		if slices.ContainsFunc(cells, isName) {
			return table.Yes
		}
		return table.No
	}})
	if err != nil {
		return nil, err
	}
	header := tables[0].Header
	names := slices.IndexFunc(header, isName)
	if names < 0 {
		return nil, fmt.Errorf(`it has no "conversation" column among %s; add one with the conversations' names`, table.Quote(header...))
	}
	for i, name := range header {
		if name != "" && slices.Contains(header[:i], name) {
			return nil, fmt.Errorf("it has two columns named %s; rename one", table.Quote(name))
		}
	}
	m, spelt := Metadata{}, map[string]string{}
	err = tables[0].Each(func(r table.Row) error {
		name, values := cleanName(r.Cells[names]), map[string]string{}
		for i, cell := range r.Cells {
			if i != names && header[i] != "" && cell != "" {
				values[cleanName(header[i])] = cleanText(cell)
			}
		}
		if name == "" {
			return errors.New("it names no conversation; fill in the name, or delete the row")
		}
		if earlier, ok := spelt[nameKey(name)]; ok && !maps.Equal(m[earlier], values) {
			return fmt.Errorf("%s is listed twice, with different values; keep one", table.Quote(name))
		} else if !ok {
			m[name], spelt[nameKey(name)] = values, name
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// describing applies Options.Metadata over one reading.
type describing struct {
	rows map[string]string // names in the metadata, by key
	used map[string]bool
}

func newDescribing(m Metadata) describing {
	d := describing{map[string]string{}, map[string]bool{}}
	for name := range m {
		d.rows[nameKey(cleanName(name))] = name
	}
	return d
}

// describe gives a file's conversations their attributes. One is found by its name as the results show it,
// as it was before names were replaced or told apart, or by its file's name if it is alone there.
func (r *reading) describe(b *builder) {
	for i := 0; r.opt.Metadata != nil && i < len(b.file.Conversations); i++ {
		c := &b.file.Conversations[i]
		names := []string{c.Name, b.drafts[i].written}
		if len(b.file.Conversations) == 1 {
			names = append(names, baseName(b.file.Path), stem(b.file.Path))
		}
		found := slices.IndexFunc(names, func(name string) bool { return r.metadata.rows[nameKey(name)] != "" })
		if found < 0 {
			r.findings.add(noMetadata, 1, at(table.Quote(c.Name)))
			continue
		}
		row := r.metadata.rows[nameKey(names[found])]
		r.metadata.used[row] = true
		for name, value := range r.opt.Metadata[row] {
			if b.hide != nil {
				b.hide.setAttribute(c, i, name, value)
			} else {
				c.setAttribute(name, value)
			}
		}
	}
}
