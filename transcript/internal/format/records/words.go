package records

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lexical "github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// nameByChannel makes speakers of the audio's channels, if each has none or numbers its own from the start.
func nameByChannel(records []record) bool {
	channels, shared := map[string]string{}, false
	for _, r := range records {
		if r.speaker != "" && !headers.IsPosition(r.speaker) {
			return false
		}
		if r.channel != "" {
			channels[r.speaker] = cmp.Or(channels[r.speaker], r.channel)
			shared = shared || channels[r.speaker] != r.channel
		}
	}
	for i := 0; shared && i < len(records); i++ {
		r := &records[i]
		if r.speaker = strings.TrimSpace(r.channel + " " + r.speaker); headers.IsPosition(r.channel) {
			r.speaker = "channel " + r.speaker
		}
	}
	return shared
}

// sentences splits words where the speaker changes, a sentence ends or, if there is no punctuation, at a pause.
func sentences(words []record) (all [][]record) {
	const pause, mostWords = 1, 200
	first, speaker := 0, ""
	for i, w := range words {
		if i > first && !isClosing(w.text) {
			before := words[i-1]
			inSeconds := w.start.Kind == clock.Exact || w.start.Seconds != math.Trunc(w.start.Seconds)
			paused := inSeconds && before.end.Kind != clock.None && w.start.Seconds-before.end.Seconds > pause
			if w.speaker != "" && w.speaker != speaker || strings.TrimRight(before.text, ".?!。？！") != before.text || paused || i-first >= mostWords || w.group != before.group {
				all, first = append(all, words[first:i]), i
			}
		}
		if i == first || speaker == "" {
			speaker = cmp.Or(w.speaker, speaker)
		}
	}
	return append(all, words[first:])
}

// isClosing reports punctuation that belongs to the word before it.
func isClosing(text string) bool { return strings.Trim(text, ".,?!;:…%)。、，？！") == "" }

// readWords makes a row of each sentence. Those of separate channels are put in time order whole, so that people who
// talk at once do not cut each other into words.
func readWords(in *input.Collector, words []record, byChannel bool) error {
	in.Unit = "word"
	words = slices.DeleteFunc(words, func(w record) bool { return w.text == "" })
	if byChannel {
		slices.SortStableFunc(words, func(a, b record) int { return cmp.Compare(a.channel, b.channel) })
	}
	inPieces := count(words, func(w record) bool { return w.spaced })*3 > len(words) // so one with no space is part of a word
	all, number := sentences(words), 1
	if byChannel {
		slices.SortStableFunc(all, func(a, b []record) int { return byStart(a[0], b[0]) })
	}
	for _, sentence := range all {
		r := rows.Row{First: number, Last: number + len(sentence) - 1}
		var text []byte
		for _, w := range sentence {
			last, _ := utf8.DecodeLastRune(text)
			if first, _ := utf8.DecodeRuneInString(w.text); len(text) > 0 && (w.spaced || !inPieces) && !isClosing(w.text) && !(isRunOn(last) && isRunOn(first)) {
				text = append(text, ' ')
			}
			text, r.Speaker = append(text, w.text...), cmp.Or(r.Speaker, w.speaker)
		}
		if in.Opt.TimeColumn != headers.NoColumn {
			r.Start, r.End = span(sentence)
			if r.Start.Kind == clock.None && slices.ContainsFunc(sentence[0].fields, func(f node) bool { return f.key.time.Job == headers.Start && f.scalar != "" }) {
				in.Flag(concern.BadTime, number)
			}
		}
		r.Text, number = string(text), r.Last+1
		in.TurnTo(conversationName(in, sentence[0]))
		if err := in.Add(&r); err != nil {
			return err
		}
	}
	return nil
}

// isRunOn reports a script with no spaces between words, or its punctuation.
func isRunOn(r rune) bool {
	return lexical.IsUnspaced(r) && !unicode.Is(unicode.Hangul, r) || strings.ContainsRune("。、，？！", r)
}
