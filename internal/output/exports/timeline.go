package exports

import (
	"math"
	"sort"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/transcript"
)

const unknownTime = -1

// An interval is in milliseconds.
type interval struct{ start, end int64 }

func milliseconds(seconds float64) int64 {
	if !(seconds >= 0 && seconds < 1e9) {
		return unknownTime
	}
	return int64(math.Round(seconds * 1000))
}

func givenTimes(turn transcript.Turn) interval {
	return interval{milliseconds(turn.Start), milliseconds(turn.End)}
}

// timeToSay is a second, and about the pace of talk.
func timeToSay(turn transcript.Turn) int64 { return 1000 + 60*int64(utf8.RuneCountInString(turn.Text)) }

// placeTurns gives every turn the interval that ELAN needs: the starts rise, so that the order is kept, and no speaker's
// turns overlap. A turn keeps the times that it has wherever that allows.
func placeTurns(turns []transcript.Turn) []interval {
	placed := make([]interval, len(turns))
	first, from := 0, int64(0)
	for _, anchor := range anchors(turns) {
		to := milliseconds(turns[anchor].Start)
		spread(turns[first:anchor], placed[first:anchor], from, to)
		first, from = anchor, to
	}
	spread(turns[first:], placed[first:], from, from+totalTimeToSay(turns[first:]))

	speaksAgain := map[int]int64{}
	for t := len(turns) - 1; t >= 0; t-- {
		if end := milliseconds(turns[t].End); end > placed[t].start {
			placed[t].end = end
		} else if t+1 < len(turns) {
			placed[t].end = placed[t+1].start
		} else {
			placed[t].end = placed[t].start + timeToSay(turns[t])
		}
		if again, ok := speaksAgain[turns[t].Speaker]; ok {
			placed[t].end = min(placed[t].end, again)
		}
		speaksAgain[turns[t].Speaker] = placed[t].start
	}
	return placed
}

// anchors returns the longest series of turns whose starts leave a millisecond for each turn between them, so that one
// mistyped time does not move all the later ones. Of turns that share a start, it takes the first.
func anchors(turns []transcript.Turn) []int {
	room := func(t int) int64 { return milliseconds(turns[t].Start) - int64(t) }
	var ends []int // of the best series of each length
	before, previous := make([]int, len(turns)), int64(unknownTime)
	for t, turn := range turns {
		start := milliseconds(turn.Start)
		if room(t) < 0 || start == previous {
			continue
		}
		previous = start
		n := sort.Search(len(ends), func(i int) bool { return room(ends[i]) > room(t) })
		if n > 0 {
			before[t] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, t)
		}
		ends[n] = t
	}
	for i := len(ends) - 1; i > 0; i-- {
		ends[i-1] = before[ends[i]]
	}
	return ends
}

func totalTimeToSay(turns []transcript.Turn) (total int64) {
	for _, turn := range turns {
		total += timeToSay(turn)
	}
	return total
}

// spread shares out a stretch of time among turns by their lengths.
func spread(turns []transcript.Turn, placed []interval, from, to int64) {
	pace, done := float64(to-from-int64(len(turns)))/float64(totalTimeToSay(turns)), int64(0)
	for t, turn := range turns {
		placed[t].start = from + int64(t) + int64(pace*float64(done))
		if given := givenTimes(turn); t > 0 && given.start == from && given.end > placed[t-1].start+1 {
			placed[t].start = placed[t-1].start + 1 // two who really start together
		}
		done += timeToSay(turn)
	}
}
