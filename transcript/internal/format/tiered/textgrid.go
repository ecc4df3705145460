package tiered

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	TextGridStart = regexp.MustCompile(`^(?:File type = )?"ooTextFile(?: short)?"\s+(?:Object class = )?"TextGrid"`)
	// Forced aligners name a speaker's tiers "Zoë - words" and "Zoë - phones".
	alignedTier = regexp.MustCompile(`(?i)^(.+?) ?[-_ ] ?(words?|phones?|phonemes?|syllables?|utterances?|text|transcript(?:ion)?|labels?|codes?|notes?|comments?)$`)
	soundTiers  = wording.Set("phone phones phoneme phonemes syllable syllables segments tones silences mau kan kanmau")
	wordTiers   = wording.Set("word ort ortmau orthography")
	silences    = wording.Set("sil sp <p:> <sil> _ #")
)

// A praatText yields the strings and numbers of one of Praat's text files. All else in it, such as "xmin =", is
// comment, which is how the long and the short layout are one format.
type praatText struct {
	rest string
	line int
	err  error
}

func (p *praatText) advance(n int) (passed string) {
	passed, p.rest = p.rest[:n], p.rest[n:]
	p.line += strings.Count(passed, "\n")
	return passed
}

func (p *praatText) upTo(ends string) string {
	if n := strings.IndexAny(p.rest, ends); n >= 0 {
		return p.advance(n)
	}
	return p.advance(len(p.rest))
}

func (p *praatText) next() (value string, quoted bool) {
	for p.err == nil {
		p.advance(len(p.rest) - len(strings.TrimLeft(p.rest, " \t\r\n=")))
		switch {
		case p.rest == "":
			p.err = errors.New("it is cut short; save it again in Praat")
		case p.rest[0] == '!':
			p.upTo("\n")
		case p.rest[0] == '"':
			return p.quoted(), true
		case wording.IsDigit(p.rest[0]) || p.rest[0] == '-' || p.rest[0] == '<':
			return p.upTo(" \t\r\n"), false
		default:
			p.upTo(" \t\r\n=")
		}
	}
	return "", false
}

// quoted reads a string, in which a quotation mark is doubled.
func (p *praatText) quoted() string {
	var pieces []string
	for strings.HasPrefix(p.rest, `"`) {
		p.advance(1)
		pieces = append(pieces, p.upTo(`"`))
		if p.rest == "" {
			p.err = errors.New("it is cut short; save it again in Praat")
			break
		}
		p.advance(1)
	}
	return strings.Join(pieces, `"`)
}

func (p *praatText) fail(want, got string) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s stands where %s should; save it again in Praat", p.line, table.Quote(got), want)
	}
}

func (p *praatText) text() string {
	value, quoted := p.next()
	if !quoted {
		p.fail("a text in quotation marks", value)
	}
	return value
}

func (p *praatText) number() float64 {
	value, quoted := p.next()
	n, err := strconv.ParseFloat(value, 64)
	if quoted || err != nil || !(n > -1e12 && n < 1e12) {
		p.fail("a number", value)
	}
	return n
}

func ReadTextGrid(in *input.Collector, text *charset.Text) error {
	in.Unit = "line"
	in.Note("%s", text.Encoding)
	data, err := io.ReadAll(text.Reader())
	if err != nil {
		return err
	}
	p := &praatText{rest: strings.ReplaceAll(string(data), "\u00a0", " "), line: 1}
	_, _, _, _ = p.text(), p.text(), p.number(), p.number() // the file's type, the class, and the span of time
	var tiers []*tier
	if exists, _ := p.next(); exists != "<absent>" {
		for n := p.number(); n > 0 && p.err == nil; n-- {
			tiers = append(tiers, p.tier())
		}
	}
	if p.err != nil {
		return p.err
	}
	if more, _ := p.next(); p.err == nil {
		return fmt.Errorf("line %d: %s follows the last tier, so a size is wrong; save it again in Praat", p.line, table.Quote(more))
	}
	return readTiers(in, tiers, nil)
}

func (p *praatText) tier() *tier {
	class := p.text()
	if class != "IntervalTier" && class != "TextTier" {
		p.fail(`"IntervalTier" or "TextTier"`, class)
	}
	t := newTier(p.text())
	if m := alignedTier.FindStringSubmatch(t.id); m != nil {
		t.speaker, t.job = m[1], m[2]
	} else if headers.Text.Has(t.id) || wordTiers[table.Key(t.id)] {
		t.speaker = ""
	}
	t.describes = class == "TextTier" || soundTiers[table.Key(t.job)]
	_, _ = p.number(), p.number()
	for n := p.number(); n > 0 && p.err == nil; n-- {
		a := &annotation{start: clock.Time{Seconds: p.number(), Kind: clock.Exact}, number: p.line}
		if a.end, a.order = a.start, a.start.Seconds; class == "IntervalTier" {
			a.end.Seconds = p.number()
		}
		if a.text = table.Trim(p.text()); a.text != "" && !silences[a.text] {
			a.last, t.annotations = p.line, append(t.annotations, a)
		}
	}
	return t
}
