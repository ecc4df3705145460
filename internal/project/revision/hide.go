package revision

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// UnnamedFile stands for the name of a file whose speakers' names were replaced.
const UnnamedFile = "A file with its names replaced"

// someone stands for a word that was replaced earlier, by nobody knows what.
const someone = "[name]"

const apostrophe, hyphen = "['‘’ʼ]", "[-‐‑–—]"

// asTyped makes a pattern match whatever looks the same on the screen.
var asTyped = strings.NewReplacer(" ", `[\s\p{Z}]+`, "'", apostrophe, "’", apostrophe, "-", hyphen)

// replacer replaces whole words and phrases, all at once.
func replacer(words map[string]string, anyCase bool) func(string) string {
	if len(words) == 0 {
		return func(text string) string { return text }
	}
	keys := slices.Sorted(maps.Keys(words))
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	flags := map[bool]string{true: "(?i)"}[anyCase]
	var patterns []string
	var atStart []*regexp.Regexp
	for _, key := range keys {
		pattern := asTyped.Replace(regexp.QuoteMeta(key))
		patterns, atStart = append(patterns, pattern), append(atStart, regexp.MustCompile(flags+"^"+pattern))
	}
	anyKey := regexp.MustCompile(flags + strings.Join(patterns, "|"))
	return func(text string) string {
		var out strings.Builder
		done := 0
		for from := 0; from < len(text); {
			match := anyKey.FindStringIndex(text[from:])
			if match == nil {
				break
			}
			start := from + match[0]
			_, size := utf8.DecodeRuneInString(text[start:])
			from = start + size
			for i, key := range atStart { // Where the longest ends inside a word, a shorter one may not.
				if end := start + len(key.FindString(text[start:])); end > start && !insideWord(text, start) && !insideWord(text, end) {
					out.WriteString(text[done:start] + words[keys[i]])
					done, from = end, end
					break
				}
			}
		}
		return out.String() + text[done:]
	}
}

// insideWord is false throughout a script without spaces, and where a capital starts a word of a joined name.
func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	spaced := func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.M) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
	}
	return unicode.IsDigit(before) && unicode.IsDigit(after) || spaced(before) && spaced(after) && !(unicode.IsLower(before) && unicode.IsUpper(after))
}

// rewrite changes all that a conversation says, apart from its speakers' names.
func rewrite(r *workspace.Record, change func(string) string) {
	r.Turns = slices.Clone(r.Turns)
	for t := range r.Turns {
		r.Turns[t].Text = change(r.Turns[t].Text)
	}
	rewriteLabelling(r, change)
}

// rewriteLabelling changes the texts about a conversation, and drops the notes, which may quote anything.
func rewriteLabelling(r *workspace.Record, change func(string) string) {
	for _, text := range []*string{&r.Name, &r.Source, &r.Sheet, &r.Reading.File} {
		*text = change(*text)
	}
	for _, values := range []*map[string]string{&r.Attributes, &r.Typed} {
		changed := map[string]string{}
		for name, value := range *values {
			changed[change(name)] = change(value)
		}
		*values = changed
	}
	for i, column := range r.Extra {
		r.Extra[i].Name = change(column.Name)
		for t, cell := range column.Cells {
			column.Cells[t] = change(cell)
		}
	}
	r.Aliases = maps.Clone(r.Aliases)
	maps.DeleteFunc(r.Aliases, func(alias, _ string) bool { return change(alias) != alias })
	for alias, speaker := range r.Aliases {
		r.Aliases[alias] = change(speaker)
	}
	r.Reading.Notes = []string{}
}

// buildAnonymously takes conversations for the rows of one file, so that their names are replaced just as analyze replaces them.
func buildAnonymously(ctx context.Context, records []*workspace.Record) (transcript.File, error) {
	aliases := transcript.Speakers{}
	for _, r := range records {
		maps.Copy(aliases, r.Aliases)
	}
	parts := make([]transcript.Part, len(records))
	for i, r := range records {
		maps.DeleteFunc(aliases, func(alias, _ string) bool {
			return slices.ContainsFunc(r.Speakers, func(name string) bool { return strings.EqualFold(name, alias) })
		})
		for _, turn := range r.Turns {
			parts[i].Rows = append(parts[i].Rows, transcript.Row{Speaker: r.Speakers[turn.Speaker], Text: turn.Text})
		}
	}
	var leftOut transcript.Part
	for _, alias := range slices.Sorted(maps.Keys(aliases)) {
		if aliases[alias] == "" {
			leftOut.Rows = append(leftOut.Rows, transcript.Row{Speaker: alias})
		}
	}
	file, err := transcript.Build(ctx, transcript.FileRows{Path: "the stored conversations", Parts: append(parts, leftOut)},
		transcript.Options{Anonymize: true, KeepRows: true, Speakers: aliases, FindRoles: transcript.RolesNone})
	if err == nil && !slices.EqualFunc(records, file.Conversations, func(r *workspace.Record, c transcript.Conversation) bool { return len(r.Turns) == len(c.Turns) }) {
		err = errors.New("the names could not be replaced here; add the file again, with its names replaced")
	}
	return file, err
}

// anonymize replaces the speakers' names in the conversations of one file, and returns what does so in other texts.
func anonymize(ctx context.Context, records []*workspace.Record) (func(string) string, error) {
	file, err := buildAnonymously(ctx, records)
	if err != nil {
		return nil, err
	}
	for i, r := range records {
		read := file.Conversations[i]
		for t, turn := range r.Turns {
			if r.Speakers[turn.Speaker] != "Speaker" || len(r.Speakers) > 1 { // which a file that names nobody has
				r.Speakers[turn.Speaker] = read.Speakers[read.Turns[t].Speaker]
			}
			r.Turns[t].Text = read.Turns[t].Text
		}
		r.Extra, r.Aliases = nil, nil
		rewriteLabelling(r, file.ReplaceNames)
		r.Reading.File, r.Reading.Anonymized = UnnamedFile, true
	}
	return file.ReplaceNames, nil
}

// hidesWords reports whether anything in a stored conversation has been replaced.
func hidesWords(r *workspace.Record) bool { return r.Reading.Anonymized || r.Reworded }

// keepHidden takes out of a new reading the words that had been replaced in the stored one. No list of them is kept,
// so they are found again: the file has them, and the stored text does not. original is the reading with its names.
func keepHidden(old, next *workspace.Record, original transcript.Conversation, back trace) map[string]string {
	stored, hidden := map[string]bool{}, map[string]string{}
	for _, turn := range old.Turns {
		for _, word := range wordsOf(turn.Text) {
			stored[word] = true
		}
	}
	sameWords := old.Origin == next.Origin || old.Fingerprint == next.Fingerprint
	next.Turns = slices.Clone(next.Turns)
	for u, t := range back {
		alone := t != lost && old.Marks[t].Size == next.Marks[u].Size
		if !alone && !sameWords && (t == lost || !nested(original.Turns[u].Text, old.Turns[t].Text) && !mostlyShared(next.Turns[u].Text, old.Turns[t].Text)) {
			continue
		}
		was, is, hidesMore := wordsOf(original.Turns[u].Text), wordsOf(next.Turns[u].Text), false
		for _, word := range was {
			if shown := slices.Contains(is, word); shown && !stored[word] && (alone || sameWords || unicode.IsUpper([]rune(word)[0])) {
				hidden[word] = someone
			} else if !shown && stored[word] {
				hidesMore = true
			}
		}
		if alone && sameWords && !hidesMore && slices.Equal(old.Speakers, next.Speakers) {
			next.Turns[u].Text = old.Turns[t].Text // which knows what stood in their place
		}
	}
	return hidden
}

// mostlyShared reports whether over half the words of the shorter text are in the other.
func mostlyShared(a, b string) bool {
	short, long := wordsOf(a), wordsOf(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	all := len(short)
	return 2*len(slices.DeleteFunc(short, func(word string) bool { return !slices.Contains(long, word) })) > all
}

// namesOnlyIn lists the parts of names that a stored conversation knows, from renaming in the app, and its file does not.
func namesOnlyIn(ctx context.Context, old *workspace.Record, replaceKnown func(string) string) (map[string]string, error) {
	file, err := buildAnonymously(ctx, []*workspace.Record{old})
	names := map[string]string{}
	for _, word := range wordsOf(strings.Join(slices.AppendSeq(slices.Clone(old.Speakers), maps.Keys(old.Aliases)), " ")) {
		if file.ReplaceNames(word) != word && replaceKnown(word) == word {
			names[word] = someone
		}
	}
	return names, err
}
