package transcript

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	anonymizeCaveat = "Options.Anonymize replaces only the names of those who speak in the same file. It cannot catch nicknames, " +
		"misspellings, people who are only mentioned, places or other details: read the output before you share it"
	// sharedName stands for a word that is part of several people's names.
	sharedName = "[name]"

	longestUnspaced = 16 // characters
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// commonWords are those in speakers' names that identify nobody.
	commonWords = wordSet(`speaker speakers student students teacher teachers tutor instructor professor researcher interviewer
		interviewee participant facilitator moderator observer member partner guest host child children boy girl man woman male
		female class group team all both everyone someone other others several multiple unknown unidentified voice user assistant
		mr mrs ms miss mx dr prof sir jr sr ss sn ta the and of he him his she her hers they them iphone ipad phone laptop`)
	// everydayWords are names that are also common words. They are replaced only where they have a capital.
	everydayWords = wordSet(`will may mark bill grace hope joy faith rose lily daisy ivy dawn summer autumn april june august art
		max ray rob pat sue jack frank drew chase grant miles hunter cliff clay rich sky river rain star angel amber ruby crystal
		park brown white black green gray young long little small king hill wood stone field bell cook price day page west north
		an do so to no be me my in on or go am as at is it we us one can sun son van de la le da di del von der al el bin`)
)

func namesNobody(word string) bool { return commonWords[strings.TrimRightFunc(word, unicode.IsDigit)] }

func withoutAccents(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f {
			return -1
		}
		return r
	}, norm.NFD.String(s))
}

var (
	// plainLetters are what people type for the letters that are not a plain one with an accent.
	plainLetters = strings.NewReplacer("ı", "i", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "þ", "th", "æ", "ae", "œ", "oe")
	spelledOut   = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ø", "oe", "å", "aa")
)

func wordKey(word string) string {
	for i := range len(word) {
		if word[i] >= utf8.RuneSelf {
			return plainLetters.Replace(withoutAccents(nameKey(word)))
		}
	}
	return strings.ToLower(word)
}

// An anonymizer replaces the names of one file's people. Each keeps one pseudonym throughout the file.
type anonymizer struct {
	pseudonyms []string         // by person
	owners     map[string][]int // by wordKey: the people with that word in a name
	parts      []map[string]bool
	longest    int // the most characters in a name from a script without spaces

	written []map[string]string // each conversation's attributes, with their values as they were
}

func (b *builder) newAnonymizer() *anonymizer {
	b.people.addNicknames()
	pseudonyms, joint := b.choosePseudonyms()
	a := &anonymizer{pseudonyms: pseudonyms, owners: map[string][]int{}}
	for person, aliases := range b.people.aliases {
		if a.parts = append(a.parts, map[string]bool{}); joint[person] {
			aliases = aliases[1:] // its parts are people of their own
		}
		for _, alias := range aliases {
			for _, word := range waysToWrite(alias) {
				a.learn(person, word)
			}
		}
	}
	return a
}

func (a *anonymizer) learn(person int, word string) {
	key := wordKey(word)
	first, _ := utf8.DecodeRuneInString(word)
	length := utf8.RuneCountInString(word)
	if a.parts[person][key] || namesNobody(key) || length < 2 && !isUnspaced(first) {
		return
	}
	a.parts[person][key], a.owners[key] = true, append(a.owners[key], person)
	if isUnspaced(first) {
		a.longest = min(max(a.longest, length), longestUnspaced)
	}
}

// isUnspaced reports a script in which a name is not set off by spaces.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// nextWord finds the next run of letters, all from spaced scripts or all not.
func nextWord(text string, from int) (start, end int) {
	start = strings.IndexFunc(text[from:], unicode.IsLetter)
	if start < 0 {
		return len(text), len(text)
	}
	start += from
	first, _ := utf8.DecodeRuneInString(text[start:])
	if isUnspaced(first) { // such a run is searched from each character, so it must be short
		text = text[:min(len(text), start+utf8.UTFMax*longestUnspaced)]
	}
	end = strings.IndexFunc(text[start:], func(r rune) bool {
		return !unicode.IsMark(r) && (!unicode.IsLetter(r) || isUnspaced(r) != isUnspaced(first))
	})
	if end < 0 {
		return start, len(text)
	}
	return start, start + end
}

func (a *anonymizer) apply(d *draft) {
	for i, person := range d.members {
		d.Speakers[i] = a.pseudonyms[person]
	}
	for i := range d.Turns {
		d.Turns[i].Text = a.replace(d.Turns[i].Text, d.members, false)
	}
	d.Name, d.Source, d.Sheet = a.title(d.Name), a.title(d.Source), a.title(d.Sheet)
	written := d.Attributes
	d.Attributes, a.written = nil, append(a.written, map[string]string{})
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value := written[name]
		if !everydayWords[wordKey(name)] { // the column Day is not about Sam Day
			name = a.attribute(name)
		}
		a.setAttribute(&d.Conversation, len(a.written)-1, name, value)
	}
}

func (a *anonymizer) setAttribute(c *Conversation, number int, name, value string) {
	a.written[number][name] = value
	c.setAttribute(name, a.attribute(value))
}

// attribute takes a value such as rquimby@school.org or rquimby_3.wav for a title.
func (a *anonymizer) attribute(value string) string {
	return a.replace(value, nil, !strings.Contains(value, " ") && strings.ContainsAny(value, `@./\`))
}

// title replaces the names in the name of a file or conversation, where case means little and "Jeffs" is Jeff's.
func (a *anonymizer) title(name string) string { return a.replace(name, nil, true) }

func (a *anonymizer) replace(text string, members []int, loose bool) string {
	var out strings.Builder
	done := 0
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		first, size := utf8.DecodeRuneInString(text[start:])
		var owners []int
		if isUnspaced(first) {
			if owners, end = a.unspacedName(text[:end], start); owners == nil {
				end = start + size
			}
		} else {
			key := wordKey(text[start:end])
			if owners = a.ownersOf(key, loose || unicode.IsUpper(first)); owners == nil {
				start, end = a.joinedName(text, start, end, loose)
				key = wordKey(text[start:end])
				first, _ = utf8.DecodeRuneInString(text[start:])
				owners = a.ownersOf(key, loose || unicode.IsUpper(first))
			}
			if everydayWords[key] && !loose && !unicode.IsUpper(first) {
				owners, end = a.wholeName(text, start, end, owners, true)
			}
		}
		if owners == nil {
			continue
		}
		owners, end = a.wholeName(text, start, end, owners, false)
		for _, prefix := range []string{"O'", "D'", "O’", "D’"} {
			if strings.HasSuffix(text[done:start], prefix) {
				start -= len(prefix)
			}
		}
		out.WriteString(text[done:start])
		out.WriteString(a.pseudonym(owners, members))
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// ownersOf returns the people who have a word in their names. If it may be a name with an s, they count too.
func (a *anonymizer) ownersOf(key string, withS bool) []int {
	if a.owners[key] == nil && withS && len(key) > 3 && !everydayWords[key[:len(key)-1]] {
		return a.owners[strings.TrimSuffix(key, "s")]
	}
	return a.owners[key]
}

// unspacedName finds the longest name that begins at start.
func (a *anonymizer) unspacedName(text string, start int) (owners []int, end int) {
	for i, n := start, 0; i < len(text) && n < a.longest; n++ {
		_, size := utf8.DecodeRuneInString(text[i:])
		i += size
		if found := a.owners[wordKey(text[start:i])]; found != nil {
			owners, end = found, i
		}
	}
	return owners, end
}

// wholeName takes in the following words of the same person's name, so that "Zoë Park" gives one pseudonym.
// If more is required and there is none, it returns no owners.
func (a *anonymizer) wholeName(text string, first, end int, owners []int, required bool) ([]int, int) {
	firstKey := wordKey(text[first:end])
	for range 4 {
		if owners == nil || end == len(text) || !strings.ContainsRune(" -_'", rune(text[end])) {
			break
		}
		start, next := nextWord(text[:min(len(text), end+128)], end)
		key := wordKey(text[start:next])
		if start != end+1 || key == firstKey || len(owners) > maxMembers || a.owners[key] == nil {
			break
		}
		both := slices.DeleteFunc(slices.Clone(owners), func(person int) bool { return !a.parts[person][key] })
		if len(both) == 0 {
			break
		}
		owners, end, required = both, next, false
	}
	if required {
		return nil, end
	}
	return owners, end
}

// pseudonym prefers the one owner who is in this conversation.
func (a *anonymizer) pseudonym(owners, members []int) string {
	if len(owners) > 1 {
		owners = slices.DeleteFunc(slices.Clone(members), func(person int) bool {
			_, found := slices.BinarySearch(owners, person)
			return !found
		})
	}
	if len(owners) != 1 {
		return sharedName
	}
	return a.pseudonyms[owners[0]]
}
