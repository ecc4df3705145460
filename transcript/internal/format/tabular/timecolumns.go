package tabular

import (
	"regexp"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
)

var (
	// A time's header is a stem and perhaps a unit: "Start (ms)", "Begin Time - ss.msec".
	timeUnits   = `(?:in)?(s|secs?|seconds|ssmsec|ms|msec|millis|milliseconds|mins?|minutes|h?h?mmss(?:ms)?)?$`
	startHeader = regexp.MustCompile(`^(?:(?:start|begin|onset)(?:time|timestamp)?|timestart|tstart|tmin)` + timeUnits)
	timeHeader  = regexp.MustCompile(`^(?:time|timestamp|timecode|datetime|elapsed|elapsedtime|zeit|temps|tiempo|tijd)` + timeUnits)
	endHeader   = regexp.MustCompile(`^(?:(?:end|stop|finish)(?:time|timestamp)?|timeend|tend|tmax)` + timeUnits)
)

func (l *layout) findTimes(o *input.Options) {
	if o.TimeColumn == headers.NoColumn {
		return
	}
	find := func(pattern *regexp.Regexp) int {
		for i, header := range l.Header {
			if !l.taken[i] && pattern.MatchString(table.Key(header)) {
				return i
			}
		}
		return absent
	}
	for _, pattern := range []*regexp.Regexp{startHeader, timeHeader} {
		if l.start == absent {
			l.start = find(pattern)
		}
	}
	if l.start == absent {
		return
	}
	l.startFormat = timeFormat(o, l.Header[l.start])
	if l.end = find(endHeader); l.end != absent {
		l.endFormat = timeFormat(o, l.Header[l.end])
	}
}

// timeFormat is the option's, or else the one that the header states.
func timeFormat(o *input.Options, header string) string {
	if o.TimeFormat != "" && o.TimeFormat != "auto" {
		return o.TimeFormat
	}
	for _, pattern := range []*regexp.Regexp{startHeader, timeHeader, endHeader} {
		if m := pattern.FindStringSubmatch(table.Key(header)); m != nil {
			switch m[1] {
			case "ms", "msec", "millis", "milliseconds":
				return clock.InMilliseconds
			case "min", "mins", "minutes":
				return clock.InMinutes
			}
		}
	}
	return ""
}
