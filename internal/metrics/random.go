package metrics

import (
	"hash/fnv"
	"math/rand/v2"
)

// Random returns a generator that depends on the seed and the label alone.
func Random(seed uint64, label string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(label))
	return rand.New(rand.NewPCG(seed, hash.Sum64()))
}
