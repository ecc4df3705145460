package score

import (
	"maps"
	"slices"
)

// Commands lists the words that may follow score.
func Commands() []string { return slices.Sorted(maps.Keys(commands)) }
