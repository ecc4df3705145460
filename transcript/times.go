package transcript

import (
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// time returns the time that kinds[i] describes: a row's start, then its end.
func (d *draft) time(i int) *float64 {
	if i%2 == 0 {
		return &d.Turns[i/2].Start
	}
	return &d.Turns[i/2].End
}

// startClocks counts dated times from the conversation's first.
func startClocks(d *draft) {
	origin, previous, days := math.NaN(), 0.0, 0.0
	for i, kind := range d.kinds {
		if kind != dated && kind != timeOfDay {
			continue
		}
		t := d.time(i)
		if kind == timeOfDay {
			if *t < previous-day/2 { // past midnight
				days++
			}
			previous, *t = *t, *t+days*day
		}
		if math.IsNaN(origin) {
			origin = *t
		}
		*t = math.Round((*t-origin)*1000) / 1000
	}
}

// mendTimes undoes what spreadsheets do to a column of times, where the column itself shows it.
func (b *builder) mendTimes(d *draft) {
	where := func() string { return "conversation " + table.Quote(d.Name) }
	if slices.Contains(d.kinds, wholeMinutes) {
		mended, doubtful := mendWholeMinutes(d)
		if mended > 0 {
			b.findings.add(minutesAsHours, mended, where)
		} else if doubtful {
			b.findings.add(maybeMinutes, 1, where)
		}
	}
	if mended := mendStrayFractions(d); mended > 0 {
		b.findings.add(dayFraction, mended, where)
	}
	if mendThousands(d) || mendDayFractions(d) || mendMilliseconds(d) {
		b.findings.add(rescaledTimes, 1, where)
	}
}

// mendWholeMinutes rereads 25:07:00 as 25:07, which is what a spreadsheet makes of that when it is typed. Each run
// of such times is judged by the other times around it: it is reread if as written it would be out of order, or
// would last longer than a conversation does.
func mendWholeMinutes(d *draft) (mended int, doubtful bool) {
	const hour, longest = 3600, 3 * 3600
	before := math.NaN()
	var run []int
	settle := func(after float64) {
		low, high := math.Inf(1), 0.0
		for _, i := range run {
			low, high = min(low, *d.time(i)), max(high, *d.time(i))
		}
		var reread bool
		switch {
		case len(run) == 0 || high/60 < before:
		case !math.IsNaN(after):
			reread = high > after+hour/12 && high/60 <= after
		case !math.IsNaN(before):
			reread = high-before > longest
		default:
			reread, doubtful = high-low > longest || high >= day, high > hour
		}
		for _, i := range run {
			t := d.time(i)
			inPlace := *t >= before && *t/60 < before && !(*t > after) && *t-before < hour // as 00:10:00 is between 00:09:50 and 10:15:00
			if reread && *t > 0 && !inPlace {
				*t /= 60
				mended++
			}
		}
		run, before = run[:0], after
	}
	for i, kind := range d.kinds {
		if kind == wholeMinutes && (len(run) == 0 || !passesTheHour(*d.time(run[len(run)-1]), *d.time(i))) {
			run = append(run, i)
		} else if kind != noStamp {
			settle(*d.time(i))
		}
	}
	settle(math.NaN())
	return mended, doubtful
}

// passesTheHour reports a time that is meant as written, after one that was not: 1:00:00 after 59:57:00.
func passesTheHour(before, t float64) bool {
	step := t - before/60
	return t < before && step >= 0 && step < 3600 && step < (before-t)/60
}

// mendStrayFractions rereads a cell that has lost its format, such as 0.0075 between 10:15 and 11:00, as the part of a
// day that a spreadsheet stores, where the clock times on either side leave room for that.
func mendStrayFractions(d *draft) (mended int) {
	const slack, furthest = 0.5, 3600
	isClock := func(kind stampKind) bool { return kind == exact || kind == wholeMinutes }
	if !slices.ContainsFunc(d.kinds, isClock) {
		return 0
	}
	before, next := math.NaN(), 0
	for i, kind := range d.kinds {
		t := d.time(i)
		if isClock(kind) {
			before = *t
		}
		if kind != number && kind != grouped || *t == 0 || *t >= 3 {
			continue
		}
		for next = max(next, i); next < len(d.kinds) && !isClock(d.kinds[next]); {
			next++
		}
		low, high := before, before+furthest
		if next < len(d.kinds) {
			if high = *d.time(next); math.IsNaN(low) {
				low = high - furthest
			}
		}
		for _, seconds := range []float64{*t * day, *t * day / 60} { // the second if it was typed as minutes and seconds
			if seconds >= low-slack && seconds <= high+slack && (*t < before || *t < 0.1) {
				*t, d.kinds[i] = math.Round(seconds*100)/100, exact
				before, mended = *t, mended+1
				break
			}
		}
	}
	return mended
}

// flagBackwards warns of rows that start before the one above, or end before they start.
func (b *builder) flagBackwards(d *draft) {
	previous := math.NaN()
	for _, turn := range d.Turns {
		if turn.Start < previous || turn.End < turn.Start {
			b.sheet = d.Sheet
			b.flag(backwards, turn.FirstRow)
		}
		if !math.IsNaN(turn.Start) {
			previous = turn.Start
		}
	}
}

// mendThousands rereads 3,725 as 3725 where all such times follow whole numbers that are much larger than 3.725.
func mendThousands(d *draft) bool {
	first := slices.Index(d.kinds, grouped)
	if first < 0 || slices.Contains(d.kinds[first:], exact) {
		return false
	}
	latest := 0.0
	for i, kind := range d.kinds {
		if t := *d.time(i); kind == number && i < first {
			latest = max(latest, t)
		} else if kind == number && t < 1000 && i > first+1 {
			return false
		}
	}
	if latest >= 1000 || latest < 2**d.time(first)+10 {
		return false
	}
	for i, kind := range d.kinds {
		if kind == grouped {
			*d.time(i) = math.Round(*d.time(i) * 1000)
		}
	}
	return true
}

// mendMilliseconds rereads whole numbers, such as those of Whisper's TSV, that as seconds would have every character
// take several to say.
func mendMilliseconds(d *draft) bool {
	const slowest = 5 // seconds for a character
	slow := 0
	for i, turn := range d.Turns {
		if d.kinds[2*i] != number || d.kinds[2*i+1] != number || turn.Start != math.Trunc(turn.Start) || turn.End != math.Trunc(turn.End) {
			return false
		}
		if turn.End-turn.Start > max(100, slowest*float64(len(turn.Text))) {
			slow++
		}
	}
	if slow*5 < len(d.Turns)*4 {
		return false
	}
	for i := range d.kinds {
		*d.time(i) /= 1000
	}
	return true
}

// mendDayFractions rereads times that have lost their format, and show as a spreadsheet stores them: in days, since
// 1900 if they had a date. Nobody takes four turns in a tenth of a second.
func mendDayFractions(d *draft) bool {
	rises, low, high := 0, math.Inf(1), 0.0
	for i, kind := range d.kinds {
		if kind == noStamp {
			continue
		}
		t := *d.time(i)
		if i%2 == 0 && t > high {
			rises++
		}
		if low, high = min(low, t), max(high, t); kind != number || high-low >= 0.1 {
			return false
		}
	}
	if rises < 3 {
		return false
	}
	if low < 1 {
		low = 0
	}
	for i := range d.kinds {
		*d.time(i) = math.Round((*d.time(i)-low)*day*100) / 100
	}
	return true
}
