package tabular

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
)

// timeColumns are where a table has its times. A duration and a rate are extra columns too.
type timeColumns struct {
	start, end, duration, rate int
	formats                    []string // by column
}

func (l *layout) findTimes(o *input.Options) {
	if o.TimeColumn == headers.NoColumn {
		return
	}
	var times []headers.Time
	for _, header := range l.Header {
		times = append(times, headers.TimeOf(header))
		l.formats = append(l.formats, times[len(times)-1].Format(o.TimeFormat))
	}
	find := func(jobs ...headers.TimeJob) int {
		for _, job := range jobs {
			for i, t := range times {
				isTime := func(cell string) bool { start, _, _ := clock.Parse(cell, ""); return start.Kind != clock.None }
				if t.Job == job && !l.taken[i] && i != l.start && (job == headers.Start || job == headers.Moment || job == headers.End || l.holds(i, isTime)) {
					return i
				}
			}
		}
		return absent
	}
	if l.start == absent {
		l.start = find(headers.Start, headers.Moment)
	}
	if loose := find(headers.LooseStart); l.start == absent && loose != absent {
		if times[loose].Unit != "" || !l.holds(loose, headers.IsPosition) || find(headers.End, headers.LooseEnd, headers.Duration) != absent {
			l.start = loose
		}
	}
	if l.start == absent {
		return
	}
	l.end, l.duration, l.rate = find(headers.End), find(headers.Duration), find(headers.Rate)
	if l.duration != absent {
		if l.formats[l.duration] = cmp.Or(l.formats[l.duration], l.formats[l.start]); l.distinct(l.duration) < 2 {
			l.duration = absent // it may be the recording's
		}
	}
	if l.end == absent && times[l.start].Job == headers.LooseStart {
		l.end = find(headers.LooseEnd)
	} else if l.end == absent && strings.Contains(strings.ToLower(l.Header[l.start]), "onset") {
		l.end = find(headers.LooseStart) // an onset's "offset"
	}
}

// read returns a row's times. It is not ok if a cell holds something else.
func (c *timeColumns) read(cells []string) (start, end clock.Time, ok bool) {
	ok = true
	parse := func(column int) (start, end clock.Time) {
		if column == absent {
			return start, end
		}
		format := c.formats[column]
		if size, isUnit := clock.Units[format]; isUnit && size == 0 && c.rate != absent {
			rate, _ := strconv.ParseFloat(cells[c.rate], 64)
			if n, err := strconv.ParseUint(cells[column], 10, 63); rate >= 1 && err == nil {
				return clock.At(float64(n) / rate), end
			}
		}
		start, end, isTime := clock.Parse(cells[column], format)
		ok = ok && (isTime || column == c.duration)
		return start, end
	}
	start, end = parse(c.start)
	if own, _ := parse(c.end); own.Kind != clock.None {
		return start, own, ok
	}
	duration, _ := parse(c.duration)
	return start, cmp.Or(end, start.After(duration)), ok
}
