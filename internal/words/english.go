package words

import (
	"strings"
	"unicode"
)

var (
	english = Set(`the and to of you that it it's is i we this what have are for not be they there if with but or can do don't
		was at on my your think because would how one two like just yes yeah he she that's i'm know get got then when which why all need`)
	// Common words of other languages in Latin letters, which English talk does not use. In order: Spanish, Portuguese,
	// French, Italian, German, Dutch, the Nordic languages, Polish, Turkish, Indonesian, Tagalog and Vietnamese.
	otherLanguages = Set(`el los las que qué porque por para una del es está están más pero cuando entonces como cómo esto eso
		muy tiene hace creo se en de la lo yo sí con su al
		não uma é são você então mais isso com quando em acho
		le les des est et une je c'est parce qui dans pas il elle nous vous sur avec ça donc du quand
		che perché non di della sono questo più è quindi
		der das und ist nicht ich weil ein eine wir dann auch mit zu wenn wird sich sie dass
		het een niet ik omdat dat zijn ook maar
		och att det är inte jag og ikke jeg på som fordi
		nie się jest że bo czy
		bir bu ve için çünkü çok daha
		yang ini itu karena tidak saya
		ang ng mga ay kasi dahil
		là của và không có vì`)
)

const (
	sampledTexts = 48
	sampledWords = 60 // of a text
)

// NotEnglish reports whether much of a conversation is in another language: a fifth of its words are in turns that
// show one, or it is long and has hardly any of English's commonest words. It reads an even sample of the turns.
func NotEnglish(turns []string) bool {
	var spans []Span
	var all, inOther, common int
	for n := range min(len(turns), sampledTexts) {
		text := turns[n*len(turns)/min(len(turns), sampledTexts)]
		spans, _ = Append(spans[:0], text, sampledWords)
		c := countClues(text, spans)
		all, common = all+c.words, common+c.english
		if c.otherWords >= 2 && c.otherWords > c.english || c.otherScript >= 3 && 2*c.otherScript > c.words {
			inOther += c.words
		}
	}
	return 5*inOther > all || all >= 80 && 20*common < all
}

// clues counts a text's words. Those of otherWords are distinct, so that "la la la" is no clue.
type clues struct{ words, english, otherWords, otherScript int }

func countClues(text string, spans []Span) (c clues) {
	seen := map[string]bool{}
	for _, s := range spans {
		word := strings.ReplaceAll(strings.ToLower(text[s.Start:s.End]), "’", "'")
		first := []rune(word)[0]
		// Numbers, and lone letters as mathematics uses them, belong to no language.
		symbol := len(word) == len(string(first)) && unicode.In(first, unicode.Latin, unicode.Greek, unicode.Common)
		switch {
		case english[word]:
			c.english++
		case otherLanguages[word] && !seen[word]:
			c.otherWords, seen[word] = c.otherWords+1, true
		case symbol || !unicode.IsLetter(first) || strings.ContainsFunc(word, unicode.IsDigit):
			continue
		case !unicode.Is(unicode.Latin, first):
			c.otherScript++
		}
		c.words++
	}
	return c
}
