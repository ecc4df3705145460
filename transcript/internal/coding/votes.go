package coding

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Settled is the Coder of the label that a team has agreed on. It overrides every other coder's.
const Settled = "settled"

// Annotation is what one coder says of one turn, in one dimension.
type Annotation struct {
	Coder     string // empty if nobody was named
	Dimension int    // index into Codebook.Dimensions
	Codes     uint64 // bit c is set if class c was marked; never 0
	// Partial says that the turn was merged from rows of which some have no label in this dimension.
	Partial bool
}

// CoderName is the form in which a coder's name is kept: trimmed, and Settled for "consensus" or "adjudicated" too.
func CoderName(name string) string {
	if name = wording.CleanName(name); slices.Contains([]string{Settled, "consensus", "adjudicated"}, strings.ToLower(name)) {
		return Settled
	}
	return name
}

func AllClasses(n int) uint64 { return ^uint64(0) >> (64 - n) }

// VotesOf returns the annotations that count in a dimension.
func VotesOf(annotations []Annotation, dimension int) (votes []Annotation) {
	for i, a := range annotations {
		switch {
		case a.Dimension != dimension:
		case a.Coder == Settled:
			return annotations[i : i+1]
		case votes == nil:
			votes = annotations[i : i+1 : i+1]
		default:
			votes = append(votes, a)
		}
	}
	return votes
}

// VoteByLevel returns the codes of the coders whose highest class is the commonest, or 0 on a tie.
func VoteByLevel(votes []Annotation) (codes uint64) {
	if len(votes) == 1 {
		return votes[0].Codes
	}
	most := 0
	for _, vote := range votes {
		count, theirs := 0, uint64(0)
		for _, other := range votes {
			if bits.Len64(other.Codes) == bits.Len64(vote.Codes) {
				count, theirs = count+1, theirs|other.Codes
			}
		}
		if count > most {
			most, codes = count, theirs
		} else if count == most && theirs != codes {
			codes = 0
		}
	}
	return codes
}

// VoteByCode returns the classes that most coders mark, and those on which they are not tied.
func VoteByCode(votes []Annotation, classes int) (codes, known uint64) {
	for class := 1; class < classes; class++ {
		marks := 0
		for _, vote := range votes {
			marks += int(vote.Codes >> class & 1)
		}
		if 2*marks != len(votes) {
			known |= 1 << class
		}
		if 2*marks > len(votes) {
			codes |= 1 << class
		}
	}
	if codes != 0 || known|1 == AllClasses(classes) {
		known |= 1
	}
	if codes == 0 {
		codes = known & 1
	}
	return codes, known
}

// JoinAnnotations gives each coder the codes that they have in either list. It changes neither.
func JoinAnnotations(first, second []Annotation) []Annotation {
	if first == nil || slices.Equal(first, second) {
		return second
	}
	if second == nil {
		return first
	}
	joined := slices.Clone(first)
	for _, a := range second {
		if i := slices.IndexFunc(joined, func(b Annotation) bool { return a.Coder == b.Coder && a.Dimension == b.Dimension }); i >= 0 {
			joined[i].Codes |= a.Codes
		} else {
			joined = append(joined, a)
		}
	}
	return joined
}
