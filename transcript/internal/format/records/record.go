package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
)

// A record is an object that holds one row.
type record struct {
	fields []field
	group  string // names its conversation, if the file has several lists of turns
}

type field struct{ key, value string }

func find(fields []field, such func(key string) bool) string {
	for _, f := range fields {
		if f.value != "" && such(f.key) {
			return f.value
		}
	}
	return ""
}

func valueOf(fields []field, keys ...string) (value string) {
	for _, want := range keys {
		value = cmp.Or(value, find(fields, func(key string) bool { return key == want }))
	}
	return value
}

// transpose reads a table that is stored by columns, as pandas does unless told otherwise.
func (w *jsonWalker) transpose(columns []node, rows int) ([]record, error) {
	records := make([]record, rows)
	for _, c := range columns {
		if len(c.items) != rows && w.info(c.key).text {
			return nil, fmt.Errorf("it lists %d speakers and %d texts; give it one object for each turn", rows, len(c.items))
		}
		for i := 0; i < rows && len(c.items) == rows; i++ {
			records[i].fields = append(records[i].fields, field{c.key, c.items[i]})
		}
	}
	return records, nil
}

// appendFields flattens the few nested values that tools put in a row.
func appendFields(fields []field, key keyInfo, n node) []field {
	switch {
	case key.plain == "offsets": // whisper.cpp
		return append(fields, field{"start_ms", valueOf(n.fields, "from")}, field{"end_ms", valueOf(n.fields, "to")})
	case key.plain == "timestamp" && len(n.items) == 2: // Whisper in Transformers
		return append(fields, field{"start", n.items[0]}, field{"end", n.items[1]})
	case n.items != nil && key.text:
		n.scalar = strings.Join(n.items, " ")
	case n.items != nil: // such as several codes
		n.scalar = strings.Join(n.items[:min(len(n.items), coding.MaxClasses)], ";")
	case n.scalar == "":
		n.scalar = valueOf(n.fields, "name", "label", "id")
	}
	return append(fields, field{key.name, n.scalar})
}

// inherit hands an object's speaker and conversation down to the records in it.
func (w *jsonWalker) inherit(records []record, outer []field) []record {
	outer = slices.DeleteFunc(slices.Clone(outer), func(f field) bool { return f.value == "" || !w.info(f.key).speaker && !w.info(f.key).group })
	outer = outer[:min(len(outer), 4)]
	for i := range records {
		r := &records[i]
		for _, f := range outer {
			if valueOf(r.fields, f.key) == "" {
				r.fields = append(r.fields, f)
			}
		}
	}
	return records
}
