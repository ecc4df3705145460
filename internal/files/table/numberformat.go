package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// builtinFormats holds the formats that change what a number means. Number 14 follows the reader's locale.
var builtinFormats = map[string]string{
	"9": "0%", "10": "0.00%", "12": "# ?/?", "13": "# ??/??",
	"14": "yyyy-mm-dd", "15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy",
	"18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm", "21": "h:mm:ss", "22": "yyyy-mm-dd h:mm",
	"45": "mm:ss", "46": "[h]:mm:ss", "47": "mm:ss.0",
}

// numberFormat is what matters of a cell's format for recovering what was typed. Rounding and grouping do not:
// a plain number is shown in full.
type numberFormat struct {
	code                       string // lower case, without colours, locales and quoted text
	date, clock, seconds, ampm bool
	percent, fraction          bool
	currency                   string
}

var (
	formatNoise = regexp.MustCompile(`\[[^\]hms][^\]]*\]|\[magenta\]|"[^"]*[a-z][^"]*"|\\[a-z]|[_*].|["\\]|general`)
	dateToken   = regexp.MustCompile(`y+|m+|d+`)
)

func parseFormat(code string) numberFormat {
	if code == "" || len(code) > 255 { // Excel's own limit
		return numberFormat{}
	}
	code, _, _ = strings.Cut(strings.ToLower(code), ";")
	code = formatNoise.ReplaceAllString(code, "")
	f := numberFormat{
		code:     code,
		ampm:     strings.Contains(code, "am/pm"),
		seconds:  strings.Contains(code, "s"),
		clock:    strings.ContainsAny(code, "hs") || strings.Contains(code, "[m"),
		percent:  strings.Contains(code, "%"),
		fraction: strings.Contains(code, "?/"),
	}
	f.date = strings.ContainsAny(code, "dy") || !f.clock && strings.Contains(code, "m")
	for _, symbol := range []string{"$", "£", "€"} {
		if strings.HasPrefix(code, symbol) {
			f.currency = symbol
		}
	}
	return f
}

func (f numberFormat) show(value float64, date1904 bool) string {
	const lastDay = 2958465 // 31 December 9999
	switch {
	case (f.date || f.clock) && value >= 0 && value <= lastDay:
		return f.showMoment(value, date1904)
	case f.percent:
		return plainNumber(value*100) + "%"
	case f.fraction && value > 0 && value < 1e9:
		return showFraction(value)
	}
	return f.currency + plainNumber(value)
}

// plainNumber keeps the 15 digits that Excel does, so that 0.1+0.2 shows as 0.3.
func plainNumber(value float64) string {
	if value != math.Trunc(value) {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	}
	if size := math.Abs(value); size >= 1e21 || size < 1e-9 {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func showFraction(value float64) string {
	whole, part := math.Modf(value)
	for below := 2.0; below < 1000; below++ {
		if above := math.Round(part * below); above > 0 && math.Abs(part*below-above) < 1e-9 {
			return strings.TrimPrefix(fmt.Sprintf("%.0f %.0f/%.0f", whole, above, below), "0 ")
		}
	}
	return plainNumber(value)
}

// showMoment shows a number of days as a date, a time of day or a duration.
func (f numberFormat) showMoment(days float64, date1904 bool) string {
	const msPerDay, longestDuration = 86_400_000, 366
	ms := int64(math.Round(days * msPerDay))
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if date1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	moment := epoch.AddDate(0, 0, int(ms/msPerDay)).Add(time.Duration(ms%msPerDay) * time.Millisecond)
	seconds := ""
	if f.seconds || ms%60_000 != 0 {
		seconds = moment.Format(":05.999")
	}
	switch {
	case !f.clock && ms%msPerDay == 0:
		return dateToken.ReplaceAllStringFunc(f.code, func(token string) string { return moment.Format(dateLayout(token)) })
	case days > longestDuration:
		return moment.Format("2006-01-02 15:04") + seconds
	case f.ampm && days < 1:
		return moment.Format("3:04") + seconds + moment.Format(" PM")
	}
	return fmt.Sprintf("%d:%02d%s", ms/3_600_000, ms/60_000%60, seconds)
}

func dateLayout(token string) string {
	layouts := map[byte][4]string{
		'y': {"06", "06", "2006", "2006"},
		'm': {"1", "01", "Jan", "January"},
		'd': {"2", "02", "Mon", "Monday"},
	}
	return layouts[token[0]][min(len(token), 4)-1]
}
