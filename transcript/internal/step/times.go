package step

import (
	"cmp"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// A timeline is a conversation's times while they are being settled: each row's start, then its end.
type timeline struct {
	seconds []float64
	kinds   []clock.Kind
}

// Times gives a draft its times. Unless their format was given, it mends those that a spreadsheet has changed.
func Times(d Draft, format string, log *concern.Log) Draft {
	if !slices.ContainsFunc(d.Rows, func(r rows.Row) bool { return r.Start.Kind != clock.None || r.End.Kind != clock.None }) {
		return d
	}
	l := timeline{make([]float64, 0, 2*len(d.Rows)), make([]clock.Kind, 0, 2*len(d.Rows))}
	for i := range d.Rows {
		r := &d.Rows[i]
		l.seconds, l.kinds = append(l.seconds, r.Start.Value(), r.End.Value()), append(l.kinds, r.Start.Kind, r.End.Kind)
	}
	if format == "" || format == "auto" {
		mendTimes(l, d.Part, log)
	}
	startClocks(l)
	d.times = l.seconds
	flagBackwards(d, log)
	return d
}

// startClocks counts dated times from the conversation's first.
func startClocks(l timeline) {
	origin, previous, days := math.NaN(), 0.0, 0.0
	for i, kind := range l.kinds {
		t := &l.seconds[i]
		if kind != clock.Dated && kind != clock.TimeOfDay && (kind != clock.Number || *t < clock.Epoch) {
			continue
		}
		for *t >= 100*clock.Epoch { // Unix time in a finer unit
			*t /= 1000
		}
		if kind == clock.TimeOfDay {
			if *t < previous-clock.Day/2 { // past midnight
				days++
			}
			previous, *t = *t, *t+days*clock.Day
		}
		if math.IsNaN(origin) {
			origin = *t
		}
		*t = math.Round((*t-origin)*1000) / 1000
	}
}

// mendTimes undoes what spreadsheets do to a column of times, where the column itself shows it.
func mendTimes(l timeline, p rows.Part, log *concern.Log) {
	where := func() string { return "conversation " + table.Quote(p.Name) }
	if slices.Contains(l.kinds, clock.WholeMinutes) {
		mended, doubtful := mendWholeMinutes(l)
		if mended > 0 {
			log.Findings.Add(concern.MinutesAsHours, mended, where)
		} else if doubtful {
			log.Findings.Add(concern.MaybeMinutes, 1, where)
		}
	}
	if mended := mendStrayFractions(l); mended > 0 {
		log.Findings.Add(concern.DayFraction, mended, where)
	}
	if mendThousands(l) || mendDayFractions(l) {
		log.Findings.Add(concern.RescaledTimes, 1, where)
	} else if found := mendUnit(l, p.Rows); found != nil {
		log.Findings.Add(found, 1, where)
	}
}

// mendWholeMinutes rereads 25:07:00 as 25:07, which is what a spreadsheet makes of that when it is typed. Each run
// of such times is judged by the other times around it: it is reread if as written it would be out of order, or
// would last longer than a conversation does.
func mendWholeMinutes(l timeline) (mended int, doubtful bool) {
	const hour, longest = 3600, 3 * 3600
	before := math.NaN()
	var run []int
	settle := func(after float64) {
		low, high := math.Inf(1), 0.0
		for _, i := range run {
			low, high = min(low, l.seconds[i]), max(high, l.seconds[i])
		}
		var reread bool
		switch {
		case len(run) == 0 || high/60 < before:
		case !math.IsNaN(after):
			reread = high > after+hour/12 && high/60 <= after
		case !math.IsNaN(before):
			reread = high-before > longest
		default:
			reread, doubtful = high-low > longest || high >= clock.Day, high > hour
		}
		for _, i := range run {
			t := &l.seconds[i]
			inPlace := *t >= before && *t/60 < before && !(*t > after) && *t-before < hour // as 00:10:00 is between 00:09:50 and 10:15:00
			if reread && *t > 0 && !inPlace {
				*t /= 60
				mended++
			}
		}
		run, before = run[:0], after
	}
	for i, kind := range l.kinds {
		if kind == clock.WholeMinutes && (len(run) == 0 || !passesTheHour(l.seconds[run[len(run)-1]], l.seconds[i])) {
			run = append(run, i)
		} else if kind != clock.None {
			settle(l.seconds[i])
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
func mendStrayFractions(l timeline) (mended int) {
	const slack, furthest = 0.5, 3600
	isClock := func(kind clock.Kind) bool { return kind == clock.Exact || kind == clock.WholeMinutes }
	if !slices.ContainsFunc(l.kinds, isClock) {
		return 0
	}
	before, next := math.NaN(), 0
	for i, kind := range l.kinds {
		t := &l.seconds[i]
		if isClock(kind) {
			before = *t
		}
		if kind != clock.Number && kind != clock.Grouped || *t == 0 || *t >= 3 {
			continue
		}
		for next = max(next, i); next < len(l.kinds) && !isClock(l.kinds[next]); {
			next++
		}
		low, high := before, before+furthest
		if next < len(l.kinds) {
			if high = l.seconds[next]; math.IsNaN(low) {
				low = high - furthest
			}
		}
		for _, seconds := range []float64{*t * clock.Day, *t * clock.Day / 60} { // the second if it was typed as minutes and seconds
			if seconds >= low-slack && seconds <= high+slack && (*t < before || *t < 0.1) {
				*t, l.kinds[i] = math.Round(seconds*100)/100, clock.Exact
				before, mended = *t, mended+1
				break
			}
		}
	}
	return mended
}

// flagBackwards warns of rows that start before the one above, or end before they start.
func flagBackwards(d Draft, log *concern.Log) {
	previous := math.NaN()
	for i := range d.Rows {
		start, end := d.TimesOf(i)
		if start < previous || end < start {
			log.FlagRow(concern.Backwards, d.Sheet, d.Rows[i].First)
		}
		if !math.IsNaN(start) {
			previous = start
		}
	}
}

// mendThousands rereads 3,725 as 3725 where all such times follow whole numbers that are much larger than 3.725.
func mendThousands(l timeline) bool {
	first := slices.Index(l.kinds, clock.Grouped)
	if first < 0 || slices.Contains(l.kinds[first:], clock.Exact) {
		return false
	}
	latest := 0.0
	for i, kind := range l.kinds {
		if t := l.seconds[i]; kind == clock.Number && i < first {
			latest = max(latest, t)
		} else if kind == clock.Number && t < 1000 && i > first+1 {
			return false
		}
	}
	if latest >= 1000 || latest < 2*l.seconds[first]+10 {
		return false
	}
	for i, kind := range l.kinds {
		if kind == clock.Grouped {
			l.seconds[i] = math.Round(l.seconds[i] * 1000)
		}
	}
	return true
}

// mendUnit rereads plain numbers in the unit that gives the usual rate of speech, if as seconds they are far too slow.
// Starts alone may lie far apart because talk was left out, so they must also span more than any recording does.
func mendUnit(l timeline, said []rows.Row) *concern.Kind {
	const usual, slowest, shortest, longest = 0.07, 2, 60, 4 * 3600 // seconds: for a character, of a row, of a recording
	var spoken, between []float64
	low, high, whole := math.Inf(1), 0.0, true
	for i := range said {
		start, end, characters := l.seconds[2*i], l.seconds[2*i+1], float64(len(said[i].Text)+3)
		if l.kinds[2*i] == clock.None {
			continue
		}
		if l.kinds[2*i] != clock.Number {
			return nil
		}
		low, high, whole = min(low, start), max(high, start), whole && start == math.Trunc(start)
		if l.kinds[2*i+1] == clock.Number && end > start {
			if spoken = append(spoken, (end-start)/characters); end-start <= shortest {
				spoken[len(spoken)-1] = usual
			}
		} else if i+1 < len(said) && l.seconds[2*i+2] > start {
			between = append(between, (l.seconds[2*i+2]-start)/characters)
		}
	}
	paces, ended := spoken, len(spoken) >= len(between)
	if !ended {
		paces = between
	}
	if slices.Sort(paces); paces == nil || paces[len(paces)/3] < slowest {
		return nil
	}
	pace := paces[len(paces)/2]
	perSecond := slices.MinFunc([]float64{100, 1e3, 1e6, 1e7, 1e9}, func(a, b float64) int {
		return cmp.Compare(math.Abs(math.Log(pace/a/usual)), math.Abs(math.Log(pace/b/usual)))
	})
	if low/perSecond >= clock.Epoch || !ended && low >= clock.Epoch && high-low < low/10 { // dates
		return nil
	}
	if !ended && high-low < longest || !whole && perSecond == 100 {
		return concern.SlowTimes
	}
	for i, kind := range l.kinds {
		if kind == clock.Number {
			l.seconds[i] /= perSecond
		}
	}
	return concern.RescaledTimes
}

// mendDayFractions rereads times that have lost their format, and show as a spreadsheet stores them: in days, since
// 1900 if they had a date. Nobody takes four turns in a tenth of a second.
func mendDayFractions(l timeline) bool {
	rises, low, high := 0, math.Inf(1), 0.0
	for i, kind := range l.kinds {
		if kind == clock.None {
			continue
		}
		t := l.seconds[i]
		if i%2 == 0 && t > high {
			rises++
		}
		if low, high = min(low, t), max(high, t); kind != clock.Number || high-low >= 0.1 {
			return false
		}
	}
	if rises < 3 {
		return false
	}
	if low < 1 {
		low = 0
	}
	for i := range l.kinds {
		l.seconds[i] = math.Round((l.seconds[i]-low)*clock.Day*100) / 100
	}
	return true
}
