// Package clock reads one time, as people and programs write it.
package clock

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// The values of Options.TimeFormat.
const (
	InSeconds      = "seconds"
	InMilliseconds = "milliseconds"
	AsMinutes      = "mm:ss"
	AsHours        = "hh:mm"
)

// Units has the nanoseconds in each unit that a header may name. It is 0 where the file must also give a rate.
var Units = func() map[string]float64 {
	units := map[string]float64{}
	for size, names := range map[float64]string{
		1: "ns nanos nanoseconds", 100: "ticks 100ns", 1e3: "us micros microseconds", 1e6: "ms msec millis milliseconds", 1e7: "cs centiseconds hundredths",
		1e9: "s sec secs seconds", 60e9: "min mins minutes", 3600e9: "hours", 0: "frame frames sample samples",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = size
		}
	}
	return units
}()

// A Time is one as a cell gives it. Its Kind records what only the rest of the column can settle. The zero Time is unknown.
type Time struct {
	Seconds float64
	Kind    Kind
}

// A Kind says what else a time may mean.
type Kind uint8

const (
	None         Kind = iota
	Exact             // an offset that can mean nothing else
	Number            // seconds, unless the column shows otherwise
	Grouped           // 3,725 or 3.725, read with a decimal mark
	WholeMinutes      // 25:07:00, which may have been typed as 25:07
	Dated             // seconds since 1970
	TimeOfDay         // beside a date that is not read, as 01/02/2026 has two meanings
)

// In seconds.
const (
	Day   = 24 * 60 * 60
	Epoch = 1e9 // a number of seconds from here on is a date since 2001
)

// Value is in seconds, or NaN if the time is unknown.
func (s Time) Value() float64 {
	if s.Kind == None {
		return math.NaN()
	}
	return s.Seconds
}

// After returns the time that is a duration later.
func (s Time) After(duration Time) Time {
	if s.Kind == None || duration.Kind == None {
		return Time{}
	}
	return Time{math.Round((s.Seconds+duration.Seconds)*1e6) / 1e6, s.Kind}
}

// Offset reads a time such as 1:05, 0:0:4.0 or 00:01:05,250 in a format that knows no other kind.
func Offset(text string) Time {
	if seconds, _, ok := parseClock(text); ok {
		return Time{seconds, Exact}
	}
	return Time{}
}

// parseClock reads [h:]m:s[.fraction], h:m:s:milliseconds, and a timecode's h:m:s:frames without its frames, whose rate is unknown.
func parseClock(text string) (seconds float64, parts int, ok bool) {
	for more := true; more; parts++ {
		n, rest := cutDigits(text)
		if len(rest) == len(text) || n > 1e6 || parts == 4 || parts > 0 && parts < 3 && n > 59 {
			return 0, 0, false
		}
		if parts < 3 {
			seconds = seconds*60 + n
		} else if len(text)-len(rest) == 3 {
			seconds = (seconds*1000 + n) / 1000
		}
		if text, more = rest, rest != "" && (rest[0] == ':' || rest[0] == ';'); more {
			text = rest[1:]
		}
	}
	if text != "" {
		n, rest := cutDigits(text[1:])
		if text[0] != '.' && text[0] != ',' || rest != "" || len(text) > 20 {
			return 0, 0, false
		}
		scale := math.Pow10(len(text) - 1)
		seconds = (seconds*scale + n) / scale
	}
	return seconds, parts, parts > 1
}

func cutDigits(text string) (n float64, rest string) {
	for ; text != "" && wording.IsDigit(text[0]); text = text[1:] {
		n = n*10 + float64(text[0]-'0')
	}
	return n, text
}

var (
	timeRange     = regexp.MustCompile(`^([\d:;.,]+s?)\s*(?:-+>?|–|—|→|to|, )\s*([\d:;.,]+s?)$`)
	groupedNumber = regexp.MustCompile(`^\d{1,3}(?:([,. '’])\d{3})+(?:([.,])\d+)?$`)
	elapsedDays   = regexp.MustCompile(`^(\d{1,3}) days?,? ([\d:.]+)$`)
	unitNames     = strings.NewReplacer("seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m",
		"mins", "m", "min", "m", "hours", "h", "hour", "h", " ", "", "p0dt", "", "pt", "", ",", ".")
	dateAndTime = regexp.MustCompile(`^(?:(.*?\d.*?)[ t,]+)??(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([ap])\.?m\.?)? ?(z|utc|gmt|[+-]\d\d:?\d\d)?$`)
)

// Parse reads a table's cell, which may hold a range. It is not ok if the cell holds something else.
func Parse(cell, format string) (start, end Time, ok bool) {
	if cell == "" {
		return start, end, true
	}
	if start = parseSimpleStamp(cell, format); start.Kind != None {
		return start, end, true
	}
	if len(cell) > 100 {
		return start, end, false
	}
	cell = strings.ToLower(strings.Trim(norm.NFKC.String(wording.Clean(cell)), "[]()<>#'~ "))
	if m := timeRange.FindStringSubmatch(cell); m != nil {
		start, end = parseSimpleStamp(m[1], format), parseSimpleStamp(m[2], format)
	} else {
		start = parseStamp(cell, format)
	}
	return start, end, start.Kind != None || wording.IsMissing(cell) || cell == "" || cell == "-"
}

func parseSimpleStamp(cell, format string) Time {
	if !strings.Contains(cell, ":") && strings.Count(cell, ";") != 3 {
		return parseNumber(cell, format)
	}
	seconds, parts, ok := parseClock(cell)
	switch whole := parts == 3 && strings.HasSuffix(cell, ":00"); {
	case !ok:
		return Time{}
	case parts == 2 && format == AsHours:
		return Time{seconds * 60, Exact}
	case whole && format == AsMinutes:
		return Time{seconds / 60, Exact}
	case whole:
		return Time{seconds, WholeMinutes}
	}
	return Time{seconds, Exact}
}

func parseNumber(cell, format string) Time {
	if number, ok := strings.CutSuffix(cell, "s"); ok {
		cell, format = number, InSeconds
	}
	size, isUnit := Units[format]
	kind := Number
	if mark := strings.IndexAny(cell, ",. '’"); mark >= 1 && mark <= 3 && len(cell) > mark+3 && cell[0] != '0' {
		switch m := groupedNumber.FindStringSubmatch(cell); {
		case m == nil:
		case len(cell) == mark+4 && (m[1] == "," || m[1] == ".") && (!isUnit || size >= 1e9):
			kind = Grouped
		default:
			cell = strings.ReplaceAll(cell, m[1], "")
		}
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	switch {
	case err != nil || !(value >= 0 && value < 1e19) || isUnit && size == 0:
		return Time{}
	case !isUnit || value*size >= Epoch*1e9:
		return Time{value, kind}
	}
	return Time{value * size / 1e9, Exact}
}

// parseStamp reads the rarer forms of a time from a cell in lower case.
func parseStamp(cell, format string) Time {
	if s := parseSimpleStamp(cell, format); s.Kind != None {
		return s
	}
	if d, err := time.ParseDuration(unitNames.Replace(cell)); err == nil && d >= 0 {
		return Time{d.Seconds(), Exact}
	}
	if m := elapsedDays.FindStringSubmatch(cell); m != nil {
		days, _ := strconv.Atoi(m[1])
		s := Offset(m[2])
		return Time{s.Seconds + float64(days*Day), s.Kind}
	}
	m := dateAndTime.FindStringSubmatch(cell)
	if m == nil {
		return Time{}
	}
	s := parseSimpleStamp(m[2], AsHours)
	if s.Kind == None {
		return s
	}
	if m[3] != "" {
		if s.Seconds = math.Mod(s.Seconds, Day/2); m[3] == "p" {
			s.Seconds += Day / 2
		}
	}
	date, err := time.Parse(time.DateOnly, m[1])
	switch {
	case m[1] == "" || strings.Contains(m[1], "1899") || strings.Contains(m[1], "1900") || date.Unix() == 0:
		return Time{s.Seconds, Exact} // those dates are how programs write no date
	case err != nil:
		return Time{s.Seconds, TimeOfDay}
	}
	if zone, err := time.Parse("-0700", strings.Replace(m[4], ":", "", 1)); err == nil {
		_, east := zone.Zone()
		s.Seconds -= float64(east)
	}
	return Time{float64(date.Unix()) + s.Seconds, Dated}
}

// At returns the time that is so many seconds in, or the unknown one for NaN.
func At(seconds float64) Time {
	if math.IsNaN(seconds) {
		return Time{}
	}
	return Time{seconds, Exact}
}
