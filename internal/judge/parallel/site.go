package parallel

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/spill"
)

// A Site is where work on a corpus is done, a part of it at a time. The zero value is one process, in memory.
type Site struct {
	// Peers each have some of the parts, in the order of their ranks.
	Peers cluster.Peers
	// Folder, if it is set, takes the parts between their uses. AtOnce of them are then in memory.
	Folder string
	AtOnce int
}

// Ranks is never nil.
func (s Site) Ranks() cluster.Peers { return cmp.Or[cluster.Peers](s.Peers, cluster.Alone{}) }

// NewFile is nil if the parts stay in memory.
func (s Site) NewFile() (*spill.File, error) {
	if s.Folder == "" {
		return nil, nil
	}
	return spill.Create(s.Folder)
}

// EachPart is Try for tasks that each hold a part in memory.
func (s Site) EachPart(n int, task func(i int) error) error {
	return try(min(cmp.Or(s.AtOnce, n), runtime.GOMAXPROCS(0)), n, task)
}

// Gather returns the items of all ranks, in order, and where this rank's begin.
func Gather[T any](s Site, mine []T) (all []T, first int, err error) {
	byRank, err := cluster.Combine(s.Ranks(), mine, func(byRank [][]T) ([][]T, error) { return byRank, nil })
	if err != nil {
		return nil, 0, err
	}
	for _, items := range byRank[:s.Ranks().Rank()] {
		first += len(items)
	}
	return slices.Concat(byRank...), first, nil
}

// Total adds up the sums of n parts on every rank.
func (s Site) Total(n, size int, part func(i int, sums []float64) error) ([]float64, error) {
	total := NewSum(size)
	err := s.EachPart(n, func(i int) error {
		sums := make([]float64, size)
		defer Add(total, sums)
		return part(i, sums)
	})
	if err != nil {
		return nil, err
	}
	return total.Values, cluster.Sum(s.Ranks(), total.Values)
}

// A Sum has the same bits in whatever order its terms come, and so for any number of cores or ranks.
// It rounds each term to a multiple of 2^-24, and those add exactly up to 2^29.
type Sum struct {
	Values []float64
	adding sync.Mutex
}

// NewSum returns zeros.
func NewSum(size int) *Sum { return &Sum{Values: make([]float64, size)} }

// Add is safe for concurrent use.
func Add[T float32 | float64](s *Sum, terms []T) {
	const rounder = 1.5 * (1 << (52 - 24))
	s.adding.Lock()
	defer s.adding.Unlock()
	values := s.Values[:len(terms)]
	for i, term := range terms {
		values[i] += (float64(term) + rounder) - rounder
	}
}
