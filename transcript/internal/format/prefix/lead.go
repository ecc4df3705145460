package prefix

import (
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

const (
	// Heading is the pattern of a line with only a name and a time, as Otter and Teams put above each turn.
	Heading = "heading"
	// TimeAfter begins the patterns that have a time between the name and the text.
	TimeAfter = "time after "
)

var (
	zoomChat       = regexp.MustCompile(`^From\s+(.+?)(?:\s+[Tt]o\s+.+)?$`)
	spelledHeading = regexp.MustCompile(`^(.{1,100}?) (` + Spelled + `)$`)
)

// A Lead is a line taken apart on the guess that it begins a turn.
type Lead struct {
	Stamp
	Name, Text string
	// Pattern is what stands between the name, the time and the text. It is empty for the usual "Name: text", which
	// needs no learning. Any other counts only if the file keeps to it.
	Pattern string
	Marked  bool // more than its place vouches for the name: a time, or a heading's wide gap
	Tight   bool // no space follows the colon
}

// InBrackets reports whether that is how the name is set off.
func (l *Lead) InBrackets() bool { return l.Pattern != "" && strings.Contains("[({<", l.Pattern) }

// Usual reads "Name: text", in which a tab may stand for the colon. before is the time that has been cut from the line.
func Usual(before Stamp, line string, tabs bool) (l Lead) {
	for _, bullet := range []string{"- ", "* ", "• ", "> ", ">> "} {
		line = strings.TrimPrefix(line, bullet)
	}
	l.Name, l.Text = Cut(line)
	// Before a name, a number in brackets is neither a pause nor a footnote: it counts the turn, or the seconds. A range is of time.
	if _, number, name := cutBrackets(l.Name); number != "" && name != "" && strings.Trim(number, "0123456789.-–>, ") == "" && !before.Timed() {
		l.Name = table.Trim(name)
		if start, end, _ := clock.Parse(number, ""); end.Kind != clock.None {
			before.Start, before.End = start, end
		} else if strings.Contains(number, ".") {
			before.Start, _, _ = clock.Parse(number, clock.InSeconds)
		}
	}
	l.Tight = l.Name != "" && l.Text != "" && strings.HasSuffix(line[:len(line)-len(l.Text)], ":")
	name, text, tabbed := strings.Cut(line, "\t")
	if tabbed = tabbed && tabs && (l.Name == "" || len(name) < len(l.Name)); tabbed {
		l.Name, l.Text, l.Tight = table.Trim(name), table.Trim(text), false
	}
	if l.Stamp = before; before.Timed() && strings.HasPrefix(l.Name, "From ") {
		l.Name = zoomChat.ReplaceAllString(l.Name, "$1")
	} else if s, rest := CutStamp(l.Text); !before.Timed() && l.Name != "" && (s.open != "" || strings.Contains(s.gap, "\t")) {
		l.Stamp, l.Text = s, rest
	}
	if tabbed && strings.Contains(l.Text, "\t") { // a table's row
		l = Usual(before, line, false)
	}
	l.Marked = l.Timed()
	return l
}

// Other reads a line whose name is set off in any other way: by brackets, by the time that follows it, or by a dash or a gap.
// Its name is empty if there is none of those.
func Other(before Stamp, line string, timeless bool) Lead {
	open, inner, text := cutBrackets(line)
	l := Lead{Stamp: before, Marked: before.Timed()}
	if open != "" && strings.Trim(text, gaps) != "" {
		l.Name, l.Text, l.Pattern = inner, strings.TrimLeft(text, gaps), open
		if timeless || before.Timed() {
			return l
		}
		if name, s, rest := findStamp(" " + inner); s.Timed() { // [Mei 0:04] or [0:04 Mei]
			l.Name, l.Stamp, l.Marked = strings.Trim(name+rest, gaps+","), s, true
			return l
		}
	}
	if !timeless && !before.Timed() {
		if timed := nameThenTime(findStamp(line)); timed.Timed() && !strings.Contains(timed.Name, ":") && (l.Name == "" || l.Name == timed.Name) {
			return timed
		}
	}
	if space := strings.LastIndexByte(line, ' '); space > 0 && len(line) < 160 && wording.IsDigit(line[space-1]) && !timeless {
		if m := spelledHeading.FindStringSubmatch(line); m != nil {
			return Lead{Stamp: Stamp{Start: ReadSpelled(m[2])}, Name: m[1], Pattern: Heading}
		}
	}
	head, _, _ := strings.Cut(line[:min(len(line), 60)], ":")
	for _, gap := range []string{" - ", " – ", " — ", " -- ", "|", "> ", "  "} {
		if i := strings.Index(head, gap); i > 0 && (open == "" || l.Name == "") && (l.Name == "" || i < len(l.Name)) {
			l.Name, l.Text, l.Pattern = table.Trim(line[:i]), strings.TrimLeft(line[i:], gaps), gap
		}
	}
	return l
}

func nameThenTime(before string, s Stamp, text string) Lead {
	if !s.Timed() {
		return Lead{}
	}
	name := strings.TrimRight(before, gaps+",@")
	gap := before[len(name):]
	l := Lead{Stamp: s, Name: name, Text: text, Marked: true, Pattern: TimeAfter + strings.TrimSpace(gap) + s.open}
	if open, inner, rest := cutBrackets(name); open != "" && rest == "" {
		l.Name = inner
	}
	switch colon := strings.Contains(s.gap, ":"); {
	case strings.Contains(gap, ":"):
	case s.open != "" && (colon || text == ""):
		l.Pattern = ""
	case text == "" && !colon:
		l.Pattern, l.Marked = Heading, gap != " "
	}
	return l
}
