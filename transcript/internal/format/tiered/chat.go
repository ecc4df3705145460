package tiered

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	chatStart = regexp.MustCompile(`^@(?:UTF8|Begin|Font:|PID:|Window:|Languages:|Participants:)`)
	chatTier  = regexp.MustCompile(`^(?:\*[^\s:*]{1,20}|%\w{1,20}):`)
	// A bullet holds the milliseconds of the media that go with the words before it. Editors may show or lose its delimiter.
	chatBullet = regexp.MustCompile(`[\x15•·](?:%\w+:"[^"]*"_)?(\d{1,12})_(\d{1,12})-?[\x15•·]?|\s(\d{1,12})_(\d{1,12})\s*$`)
	// chatCode matches what is about the words: notes and retracings in square brackets, the scopes of those, pauses, pictures and overlaps.
	chatCode = regexp.MustCompile(`\[[^\]]*\]|\((?:\.{1,3}|[\d:]*\d\.\d*)\)|\x15[^\x15]*\x15|[<>‹›⌈⌉⌊⌋‡„]`)
	// chatProsody matches the marks of pitch, speed, loudness and latching, and stuttered sounds.
	chatProsody    = regexp.MustCompile(`[↑↓⇗↗↘⇘∆∇◉▁▔☺⁎∙≈≋∾∬]|↫[^↫\s]*↫|\B°\b|([^\d\s])°`)
	chatWordMarks  = strings.NewReplacer("(", "", ")", "", ":", "", "^", "", "_", " ")
	chatCompound   = regexp.MustCompile(`(\pL)\+(\pL)`)
	chatAdultRoles = wording.Set("mother father parent grandmother grandfather caretaker leader clinician therapist doctor nurse")
	chatPeerRoles  = wording.Set("classmate playmate sibling brother sister teenager")
)

// IsCHAT recognises TalkBank's format, and an excerpt from it that has lost the headers.
func IsCHAT(head string) bool {
	lines, tiers := 0, 0
	for line := range strings.Lines(head) {
		if table.Trim(line) != "" && line[0] != '\t' && lines < 20 {
			if lines++; chatTier.MatchString(line) && !strings.Contains(line, ":*") {
				tiers++
			}
		}
	}
	return chatStart.MatchString(head) || tiers*2 > lines
}

// A chatLine is a header, an utterance or a dependent tier, with the lines that continue it.
type chatLine struct {
	first, last int
	name, text  string
}

type chatReader struct {
	*input.Collector
	labels    []tierLabels
	roles     map[string]roles.Role // by a speaker's code
	utterance *rows.Row
	codes     map[int]uint64 // of the utterance, by dimension
	coded     map[int]bool   // the dimensions that have a tier in this file
}

func ReadCHAT(in *input.Collector, text *charset.Text) error {
	in.Unit = "line"
	in.Note("%s", text.Encoding)
	lines, err := joinCHATLines(text)
	r := &chatReader{Collector: in, labels: findTierLabels(in), roles: map[string]roles.Role{}, codes: map[int]uint64{}, coded: map[int]bool{}}
	for _, l := range lines {
		for _, labels := range r.labels {
			r.coded[labels.dimension] = r.coded[labels.dimension] || l.holds(labels)
		}
	}
	for i := 0; err == nil && i < len(lines); i++ {
		err = r.read(lines[i])
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(lines, func(l chatLine) bool { return l.name == "@Begin" }) && !slices.ContainsFunc(lines, func(l chatLine) bool { return l.name == "@End" }) {
		in.Findings.Add(concern.NoEnd, 1, concern.At(in.Place(lines[len(lines)-1].last)))
	}
	return r.flush()
}

func joinCHATLines(text *charset.Text) (lines []chatLine, err error) {
	var more strings.Builder
	end := func() {
		if len(lines) > 0 {
			lines[len(lines)-1].text = more.String()
		}
		more.Reset()
	}
	raws, err := input.Lines(text)
	for i, raw := range raws {
		number, line := i+1, strings.Trim(raw, " \t\ufeff")
		switch {
		case table.Trim(line) == "":
			continue
		case chatTier.MatchString(line) || line[0] == '@' && raw[0] != '\t':
			end()
			name, rest, _ := strings.Cut(line, ":")
			lines, line = append(lines, chatLine{first: number, name: name}), rest
		case len(lines) == 0 || line[0] == '*' && raw[0] == '*':
			return nil, fmt.Errorf("line %d: %s is not a line of CHAT; begin an utterance like *CHI: and indent its other lines", number, table.Quote(line))
		}
		if more.WriteString(" " + line); more.Len() > table.MaxCell {
			return nil, fmt.Errorf("line %d: its utterance is over the limit of 1 MiB; split it", lines[len(lines)-1].first)
		}
		lines[len(lines)-1].last = number
	}
	end()
	return lines, err
}

// holds reports a dependent tier of labels. The tiers that a project makes up begin with x.
func (l chatLine) holds(labels tierLabels) bool {
	name, dependent := strings.CutPrefix(l.name, "%")
	return dependent && (labels.isIn(l.name, name) || labels.isIn(strings.TrimPrefix(name, "x"), strings.TrimPrefix(name, "x")))
}

func (r *chatReader) read(l chatLine) error {
	switch {
	case l.name == "@Participants":
		for entry := range strings.SplitSeq(l.text, ",") {
			if words := strings.Fields(entry); len(words) > 1 {
				r.introduce(words[0], strings.Join(words[1:len(words)-1], " "), words[len(words)-1])
			}
		}
	case l.name == "@ID":
		if fields := strings.Split(l.text, "|"); len(fields) > 7 {
			r.introduce(table.Trim(fields[2]), "", fields[7])
		}
	case l.name[0] == '*':
		if err := r.flush(); err != nil {
			return err
		}
		r.utterance = &rows.Row{First: l.first, Last: l.last, Speaker: l.name[1:], Role: r.roles[l.name[1:]]}
		r.utterance.Text, r.utterance.Start, r.utterance.End = parseUtterance(l.text)
	case r.utterance != nil:
		return r.readLabels(l)
	}
	return nil
}

func (r *chatReader) introduce(code, name, role string) {
	key := wording.NameKey(table.Trim(role))
	switch {
	case chatAdultRoles[key]:
		role = string(roles.Teacher)
	case chatPeerRoles[key]:
		role = string(roles.Student)
	}
	r.roles[code] = cmp.Or(r.roles[code], roles.InName(role))
	if name = wording.CleanName(strings.ReplaceAll(name, "_", " ")); name != "" && wording.CleanName(code) != "" { // others call them by it
		r.Names = append(r.Names, rows.Name{Speaker: code, Called: name})
	}
}

func (r *chatReader) readLabels(l chatLine) error {
	for _, labels := range r.labels {
		if !l.holds(labels) {
			continue
		}
		for code := range strings.SplitSeq(l.text, "$") {
			codes, err := labels.Codes(table.Trim(code))
			if err != nil {
				return fmt.Errorf("line %d: %w", l.first, err)
			}
			r.codes[labels.dimension] |= codes
		}
	}
	return nil
}

func (r *chatReader) flush() error {
	if r.utterance == nil {
		return nil
	}
	for _, labels := range r.labels {
		if r.coded[labels.dimension] {
			r.Mark(r.utterance, coding.Annotation{Dimension: labels.dimension, Codes: r.codes[labels.dimension]}, labels.Blank)
		}
	}
	clear(r.codes)
	return r.Add(r.utterance)
}

// parseUtterance returns the words that were said, repeats and fillers among them, without CHAT's codes.
func parseUtterance(text string) (said string, start, end clock.Time) {
	seconds := func(digits string) clock.Time {
		ms, _ := strconv.ParseFloat(digits, 64)
		return clock.Time{Seconds: ms / 1000, Kind: clock.Exact}
	}
	for _, m := range chatBullet.FindAllStringSubmatch(text, -1) {
		start, end = cmp.Or(start, seconds(m[1]+m[3])), seconds(m[2]+m[4])
	}
	text = chatProsody.ReplaceAllString(strings.ReplaceAll(text, "+<", " "), "$1")
	var words []string
	for word := range strings.FieldsSeq(chatCode.ReplaceAllString(chatBullet.ReplaceAllString(text, " "), " ")) {
		switch {
		case strings.HasPrefix(word, "&=") || strings.HasPrefix(word, "&*") || strings.HasPrefix(word, "&{") || strings.HasPrefix(word, "&}"), // events
			word == "0", word == "www", word[0] == '0' && !wording.IsDigit(word[1]) && word[1] != '.': // not said, or not transcribed
			word = ""
		case word[0] == '+' && strings.Trim(word, `+.?!/"^,=`) == "": // links and special endings
			word = strings.Trim(word, `+/"^,=`)
		case len(word) > 1 && !wording.IsDigit(word[0]):
			word, _, _ = strings.Cut(word, "@")
			if rest, isFiller := strings.CutPrefix(word, "&"); isFiller {
				word = strings.TrimLeft(rest, "-+~")
			}
			word = chatWordMarks.Replace(chatCompound.ReplaceAllString(word, "$1 $2"))
		}
		if word != "" {
			words = append(words, word)
		}
	}
	if said = strings.Join(words, " "); strings.Trim(said, " .?!") == "" {
		said = ""
	}
	return said, start, end
}
