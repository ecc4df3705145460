package encoder

import (
	"github.com/mechtrace/mechtrace/encoder/internal/veccache"
	"github.com/mechtrace/mechtrace/internal/files/folders"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
)

// Forget deletes from the default cache all the vectors of each encoder that has embedded any of the texts, and reports
// whether there was one. It spares none of them, since the texts may also have been embedded in parts, or joined.
func Forget(texts []string) (bool, error) {
	folder, err := folders.Vectors()
	if err != nil {
		return false, nil // so nothing was ever cached
	}
	var keys []veccache.Key
	for _, text := range texts {
		keys = append(keys, veccache.KeyOf(text), veccache.KeyOf(sentence.QueryPrefix+text))
	}
	return veccache.DeleteHolding(folder, keys)
}
