package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// ParseMetadata reads a table whose "conversation" column holds names, and whose other columns are attributes.
func ParseMetadata(data []byte) (map[string]map[string]string, error) {
	isName := func(header string) bool { return headers.Conversation.Rank(header) == 0 }
	tables, err := table.Open(table.Bytes(data), table.Options{ISODates: true, Header: func(cells []string) table.Match {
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
		if name != "" && slices.ContainsFunc(header[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			return nil, fmt.Errorf("it has two columns named %s; rename one", table.Quote(name))
		}
	}
	m, spelt := map[string]map[string]string{}, map[string]string{}
	err = tables[0].Each(func(r table.Row) error {
		name, values := wording.CleanName(r.Cells[names]), map[string]string{}
		for i, cell := range r.Cells {
			if i != names && header[i] != "" && cell != "" {
				values[wording.CleanName(header[i])] = wording.Clean(cell)
			}
		}
		if name == "" {
			return errors.New("it names no conversation; fill in the name, or delete the row")
		}
		if earlier, ok := spelt[wording.NameKey(name)]; ok && !maps.Equal(m[earlier], values) {
			return fmt.Errorf("%s is listed twice, with different values; keep one", table.Quote(name))
		} else if !ok {
			m[name], spelt[wording.NameKey(name)] = values, name
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}
