package records

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A spokenWord is what a speech service says of one word or punctuation mark.
type spokenWord struct {
	text, speaker string
	start, end    jsonScalar
}

// A service reads the JSON of a speech service that keeps speakers on words, or beside them.
type service struct {
	name string
	keys []string // that its files have, at any depth
	// words returns none for a file that only looks like the service's.
	words func(decode func(into any) error) ([]spokenWord, error)
}

var services = []service{
	{"AWS Transcribe", []string{"results", "items", "alternatives"}, awsWords},
	{"Deepgram", []string{"results", "channels", "alternatives", "words"}, deepgramWords},
	{"Deepgram's stream", []string{"is_final", "channel", "alternatives", "words"}, deepgramStreamWords},
	{"Google", []string{"results", "alternatives", "words"}, googleWords},
	{"Speechmatics", []string{"results", "alternatives", "content"}, speechmaticsWords},
	{"Rev AI", []string{"monologues", "elements"}, revWords},
	{"a list of words", []string{"words"}, listedWords},
}

// A jsonScalar is a string or a number, as text. Services differ on which they write.
type jsonScalar string

func (s *jsonScalar) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || wording.IsDigit(data[0]) {
		*s = jsonScalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func (s jsonScalar) stamp(format string) clock.Time {
	if strings.Contains(string(s), ".") && format != clock.InMilliseconds {
		format = clock.InSeconds // 3.725 is never thousands here
	}
	t, _, _ := clock.Parse(string(s), format)
	return t
}

// findService returns the words of the first service whose layout the file has.
func findService(open func() io.Reader, keys map[string]keyInfo) (name string, words []spokenWord) {
	for _, s := range services {
		if slices.ContainsFunc(s.keys, func(key string) bool { return keys[key].name == "" }) {
			continue
		}
		// The file is known to be JSON, so an error only means another layout.
		decoder := json.NewDecoder(open())
		if words, err := s.words(decoder.Decode); err == nil && !decoder.More() && slices.ContainsFunc(words, func(w spokenWord) bool { return w.text != "" }) {
			return s.name, words
		}
	}
	return "", nil
}

// inTimeOrder joins the words of separate channels, a sentence at a time, so that those who talk at once do not cut each other into words.
func inTimeOrder(channels [][]spokenWord) []spokenWord {
	var all [][]spokenWord
	for _, words := range channels {
		all = append(all, sentences(words, clock.InSeconds)...)
	}
	slices.SortStableFunc(all, func(a, b []spokenWord) int {
		return cmp.Compare(a[0].start.stamp(clock.InSeconds).Seconds, b[0].start.stamp(clock.InSeconds).Seconds)
	})
	return slices.Concat(all...)
}

// sentences splits words where the speaker changes, a sentence ends or, if there is no punctuation, at a pause.
func sentences(words []spokenWord, format string) (all [][]spokenWord) {
	const pause, mostWords = 1, 200
	first, speaker := 0, ""
	for i, w := range words {
		if i > first && !isClosing(w.text) {
			before, start := words[i-1], w.start.stamp(format)
			paused := start.Kind == clock.Exact && before.end != "" && start.Seconds-before.end.stamp(format).Seconds > pause
			if w.speaker != "" && w.speaker != speaker || strings.TrimRight(before.text, ".?!。？！") != before.text || paused || i-first >= mostWords {
				all, first = append(all, words[first:i]), i
			}
		}
		if i == first || speaker == "" {
			speaker = cmp.Or(w.speaker, speaker)
		}
	}
	if first < len(words) {
		all = append(all, words[first:])
	}
	return all
}

// isClosing reports punctuation that belongs to the word before it.
func isClosing(text string) bool { return strings.Trim(text, ".,?!;:…%)。、，？！") == "" }

func readWords(in *input.Collector, words []spokenWord) error {
	in.Unit = "word"
	number := 1
	for _, sentence := range sentences(words, in.Opt.TimeFormat) {
		r := rows.Row{First: number, Last: number + len(sentence) - 1}
		var text []byte
		for _, w := range sentence {
			last, _ := utf8.DecodeLastRune(text)
			if first, _ := utf8.DecodeRuneInString(w.text); len(text) > 0 && !isClosing(w.text) && !(isRunOn(last) && isRunOn(first)) {
				text = append(text, ' ')
			}
			text, r.Speaker = append(text, w.text...), cmp.Or(r.Speaker, w.speaker)
			if in.Opt.TimeColumn != headers.NoColumn {
				r.Start, r.End = cmp.Or(r.Start, w.start.stamp(in.Opt.TimeFormat)), cmp.Or(w.end.stamp(in.Opt.TimeFormat), r.End)
			}
		}
		r.Text, number = string(text), r.Last+1
		if err := in.Add(&r); err != nil {
			return err
		}
	}
	return nil
}

// isRunOn reports a script with no spaces between words, or its punctuation.
func isRunOn(r rune) bool {
	return wording.IsUnspaced(r) && !unicode.Is(unicode.Hangul, r) || strings.ContainsRune("。、，？！", r)
}
