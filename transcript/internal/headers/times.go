package headers

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
)

// A TimeJob is what a column says of time.
type TimeJob int

// A loose header, such as "from" or "offset", may well be of something else.
const (
	NoTime TimeJob = iota
	Start
	Moment
	LooseStart
	End
	LooseEnd
	Rate // of frames or samples
	Duration
)

// A Time is a header read as a stem and perhaps a unit: "Start (ms)", "offsetInTicks", "Begin Time - ss.msec".
type Time struct {
	Job  TimeJob
	Unit string
}

// timeHeader has a group for each job, in their order.
var timeHeader = regexp.MustCompile(`^(?:((?:start|begin|onset)(?:time|timestamp|timecode|offset|ts|at)?|timestart|tstart|tmin)` +
	`|(time|timestamp|timecode|timespan|timerange|datetime|elapsed|elapsedtime|zeit|temps|tiempo|tijd)|(offset|from|ts|in|t0)` +
	`|((?:end|stop|finish)(?:time|timestamp|timecode|offset|ts|at)?|timeend|tend|tmax)|(to|out|t1)|(fps|framerate|samplerate|samplingrate)|(duration|dur))` +
	`(?:in)?(?:ssmsec|h?h?mmss(?:ms|ff)?|(` + strings.Join(slices.Sorted(maps.Keys(clock.Units)), "|") + `))?$`)

// TimeOf reads a header, as it is or else without its qualifiers.
func TimeOf(header string) Time {
	for _, key := range []string{table.Key(header), Bare(header), Bare(afterDot(header))} {
		if m := timeHeader.FindStringSubmatch(key); m != nil {
			for job := Start; job <= Duration; job++ {
				if m[job] != "" {
					return Time{job, m[Duration+1]}
				}
			}
		}
	}
	return Time{}
}

// Format is the one that was given, or else the header's unit. Seconds are left open to doubt, as a spreadsheet may have changed them.
func (t Time) Format(given string) string {
	switch {
	case given != "" && given != "auto":
		return given
	case clock.Units[t.Unit] == 1e9:
		return ""
	}
	return t.Unit
}
