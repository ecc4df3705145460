package transcript

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// The values of Options.TimeFormat.
const (
	inSeconds      = "seconds"
	inMilliseconds = "milliseconds"
	asMinutes      = "mm:ss"
	asHours        = "hh:mm"
	inMinutes      = "minutes" // only from a header
)

// A stamp is a time as one cell gives it. Its kind records what only the rest of the column can settle.
type stamp struct {
	seconds float64
	kind    stampKind
}

type stampKind uint8

const (
	noStamp      stampKind = iota
	exact                  // an offset that can mean nothing else
	number                 // seconds, unless the column shows otherwise
	grouped                // 3,725 or 3.725, read with a decimal mark
	wholeMinutes           // 25:07:00, which may have been typed as 25:07
	dated                  // seconds since 1970
	timeOfDay              // beside a date that is not read, as 01/02/2026 has two meanings
)

const day = 24 * 60 * 60

func (s stamp) value() float64 {
	if s.kind == noStamp {
		return math.NaN()
	}
	return s.seconds
}

// offset reads a time such as 1:05, 0:0:4.0 or 00:01:05,250 in a format that knows no other kind.
func offset(text string) stamp {
	if seconds, _, ok := parseClock(text); ok {
		return stamp{seconds, exact}
	}
	return stamp{}
}

// parseClock reads [h:]m:s[.fraction], and a timecode's h:m:s:frames without its frames.
func parseClock(text string) (seconds float64, parts int, ok bool) {
	for more := true; more; parts++ {
		n, rest := cutDigits(text)
		if len(rest) == len(text) || n > 1e6 || parts == 4 || parts > 0 && parts < 3 && n > 59 {
			return 0, 0, false
		}
		if parts < 3 {
			seconds = seconds*60 + n
		}
		text, more = strings.CutPrefix(rest, ":")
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
	for ; text != "" && isDigit(text[0]); text = text[1:] {
		n = n*10 + float64(text[0]-'0')
	}
	return n, text
}

var (
	timeRange     = regexp.MustCompile(`^([\d:.,]+)\s*(?:-+>?|–|—|to)\s*([\d:.,]+)$`)
	groupedNumber = regexp.MustCompile(`^\d{1,3}(?:([,. '’])\d{3})+(?:([.,])\d+)?$`)
	elapsedDays   = regexp.MustCompile(`^(\d{1,3}) days?,? ([\d:.]+)$`)
	unitNames     = strings.NewReplacer("seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m",
		"mins", "m", "min", "m", "hours", "h", "hour", "h", " ", "", "pt", "", ",", ".")
	dateAndTime = regexp.MustCompile(`^(?:(.*?\d.*?)[ t,]+)??(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:([ap])\.?m\.?)? ?(z|utc|gmt|[+-]\d\d:?\d\d)?$`)
)

// parseTimes reads a table's cell, which may hold a range. It is not ok if the cell holds something else.
func parseTimes(cell, format string) (start, end stamp, ok bool) {
	if cell == "" {
		return start, end, true
	}
	if start = parseSimpleStamp(cell, format); start.kind != noStamp {
		return start, end, true
	}
	if len(cell) > 100 {
		return start, end, false
	}
	cell = strings.ToLower(strings.Trim(norm.NFKC.String(cleanText(cell)), "[]()<>#'~ "))
	if m := timeRange.FindStringSubmatch(cell); m != nil {
		start, end = parseSimpleStamp(m[1], format), parseSimpleStamp(m[2], format)
	} else {
		start = parseStamp(cell, format)
	}
	_, filled, missing := marked(cell)
	return start, end, start.kind != noStamp || missing && !filled || cell == "-"
}

func parseSimpleStamp(cell, format string) stamp {
	if !strings.Contains(cell, ":") {
		return parseNumber(cell, format)
	}
	seconds, parts, ok := parseClock(cell)
	switch whole := parts == 3 && strings.HasSuffix(cell, ":00"); {
	case !ok:
		return stamp{}
	case parts == 2 && format == asHours:
		return stamp{seconds * 60, exact}
	case whole && format == asMinutes:
		return stamp{seconds / 60, exact}
	case whole:
		return stamp{seconds, wholeMinutes}
	}
	return stamp{seconds, exact}
}

func parseNumber(cell, format string) stamp {
	const epochSeconds, epochMilliseconds = 1e9, 1e11
	kind := number
	if mark := strings.IndexAny(cell, ",. '’"); mark >= 1 && mark <= 3 && len(cell) > mark+3 && cell[0] != '0' {
		switch m := groupedNumber.FindStringSubmatch(cell); {
		case m == nil:
		case len(cell) == mark+4 && (m[1] == "," || m[1] == ".") && format != inMilliseconds:
			kind = grouped
		default:
			cell = strings.ReplaceAll(cell, m[1], "")
		}
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	switch {
	case err != nil || !(value >= 0 && value < 1e14):
		return stamp{}
	case value >= epochMilliseconds:
		return stamp{value / 1000, dated}
	case format == inMilliseconds:
		return stamp{value / 1000, exact}
	case format == inMinutes:
		return stamp{value * 60, exact}
	case format == inSeconds:
		return stamp{value, exact}
	case value >= epochSeconds:
		return stamp{value, dated}
	}
	return stamp{value, kind}
}

// parseStamp reads the rarer forms of a time from a cell in lower case.
func parseStamp(cell, format string) stamp {
	if s := parseSimpleStamp(cell, format); s.kind != noStamp {
		return s
	}
	if d, err := time.ParseDuration(unitNames.Replace(cell)); err == nil && d >= 0 {
		return stamp{d.Seconds(), exact}
	}
	if m := elapsedDays.FindStringSubmatch(cell); m != nil {
		days, _ := strconv.Atoi(m[1])
		s := offset(m[2])
		return stamp{s.seconds + float64(days*day), s.kind}
	}
	m := dateAndTime.FindStringSubmatch(cell)
	if m == nil {
		return stamp{}
	}
	s := parseSimpleStamp(m[2], asHours)
	if s.kind == noStamp {
		return s
	}
	if m[3] != "" {
		if s.seconds = math.Mod(s.seconds, day/2); m[3] == "p" {
			s.seconds += day / 2
		}
	}
	date, err := time.Parse(time.DateOnly, m[1])
	switch {
	case m[1] == "" || strings.Contains(m[1], "1899") || strings.Contains(m[1], "1900") || date.Unix() == 0:
		return stamp{s.seconds, exact} // those dates are how programs write no date
	case err != nil:
		return stamp{s.seconds, timeOfDay}
	}
	if zone, err := time.Parse("-0700", strings.Replace(m[4], ":", "", 1)); err == nil {
		_, east := zone.Zone()
		s.seconds -= float64(east)
	}
	return stamp{float64(date.Unix()) + s.seconds, dated}
}
