package hide

import (
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// An attributeValue is a value of the attribute that the results show under that name.
type attributeValue struct{ name, value string }

// Values finds the attributes that no longer group conversations as they did, once each file's names are replaced.
type Values struct {
	shownAs, writtenAs map[attributeValue]string
	garbled            map[string]bool
}

func NewValues() Values {
	return Values{map[attributeValue]string{}, map[attributeValue]string{}, map[string]bool{}}
}

func (h Values) Add(shown, written map[string]string) {
	for name, value := range shown {
		before, after := attributeValue{name, written[name]}, attributeValue{name, value}
		if h.shownAs[before] == "" && h.writtenAs[after] == "" {
			h.shownAs[before], h.writtenAs[after] = after.value, before.value
		} else if h.shownAs[before] != after.value {
			h.garbled[name] = true
		}
	}
}

func (h Values) Report(warn func(string)) {
	if len(h.garbled) > 0 {
		warn("replacing names has joined or split the values of " + table.Quote(slices.Sorted(maps.Keys(h.garbled))...) +
			", so a comparison by that would be wrong; write a code in place of each name")
	}
}
