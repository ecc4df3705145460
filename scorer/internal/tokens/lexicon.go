// Package tokens turns answers into tokens, and tokens into the vectors that training starts from.
package tokens

import (
	"sort"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/nn/wordpiece"
	"github.com/mechtrace/mechtrace/internal/words"
)

// Lexicon is a tokenizer and its pretrained vectors. All items share it and training leaves it alone.
type Lexicon struct {
	Width  int
	Names  []string             // in a lexicon of words, the first is the unknown word
	Table  []float32            // a row for each name
	Pieces *wordpiece.Tokenizer // nil in a lexicon of words

	rows map[string]int
	// uncommon holds the pretrained vectors of wanted words beyond commonWords. Only training sees them.
	uncommon map[string][]float32
}

// No text yields these two words, since a bracket is a word by itself.
const (
	unknownWord = "<unknown>"
	emptyAnswer = "<empty>"
)

// randomSpread is the standard deviation of a random word vector's components.
const randomSpread = 0.1

// NewLexicon returns a lexicon over a table with a row for each name.
func NewLexicon(width int, names []string, table []float32, pieces *wordpiece.Tokenizer) *Lexicon {
	l := &Lexicon{Width: width, Names: names, Table: table, Pieces: pieces, rows: make(map[string]int, len(names))}
	for row, name := range names {
		l.rows[name] = row
	}
	return l
}

// NewWordLexicon returns a lexicon that knows no word.
func NewWordLexicon(width int) *Lexicon {
	l := NewLexicon(width, []string{unknownWord}, randomVector(unknownWord, width, 0), nil)
	l.uncommon = map[string][]float32{}
	return l
}

// add keeps a word's first vector: in a file with capitals, that of its commonest spelling.
func (l *Lexicon) add(word string, vector []float32) {
	switch {
	case l.Knows(word):
	case len(l.Names) > commonWords:
		l.uncommon[word] = vector
	default:
		l.rows[word] = len(l.Names)
		l.Names, l.Table = append(l.Names, word), append(l.Table, vector...)
	}
}

// Knows reports whether a token has a pretrained vector.
func (l *Lexicon) Knows(name string) bool {
	_, known := l.rows[name]
	return known || l.uncommon[name] != nil
}

// Vector returns the vector of a token that training did not meet.
func (l *Lexicon) Vector(name string) []float32 { return l.Table[l.rows[name]*l.Width:][:l.Width] }

// Start returns the vector from which a token is trained.
func (l *Lexicon) Start(name string, seed uint64) []float32 {
	if vector := l.uncommon[name]; vector != nil {
		return vector
	}
	if len(l.Names) == 1 {
		return randomVector(name, l.Width, seed)
	}
	return l.Vector(name)
}

func randomVector(name string, width int, seed uint64) []float32 {
	random, vector := metrics.Random(seed, name), make([]float32, width)
	for i := range vector {
		vector[i] = float32(randomSpread * random.NormFloat64())
	}
	return vector
}

// Text is an answer as a network reads it.
type Text struct {
	Spans  []words.Span // the words as written
	Words  []string     // the same, in lower case
	Tokens []Token      // never empty
	Cut    bool         // whether the end was left out of Tokens
}

// Token is a word, or a piece of one.
type Token struct {
	Name string
	Word int // an index of Text.Words, or -1 for a token that the student did not write
}

var apostrophes = strings.NewReplacer("’", "'")

func normalise(word string) string {
	return apostrophes.Replace(strings.ToLower(norm.NFC.String(word)))
}

// Split cuts a text into words, and those into the tokens that GloVe has: "isn't" is "is" and "n't".
func Split(text string) Text {
	var t Text
	t.Spans, _ = words.Append(nil, text, -1)
	for i, span := range t.Spans {
		word := normalise(text[span.Start:span.End])
		t.Words = append(t.Words, word)
		cut := strings.LastIndexByte(word, '\'')
		if strings.HasSuffix(word, "n't") {
			cut--
		}
		if cut > 0 {
			t.Tokens, word = append(t.Tokens, Token{word[:cut], i}), word[cut:]
		}
		t.Tokens = append(t.Tokens, Token{word, i})
	}
	if len(t.Tokens) == 0 {
		t.Tokens = []Token{{emptyAnswer, -1}}
	}
	return t
}

// Read cuts a text into at most limit tokens.
func (l *Lexicon) Read(text string, limit int) Text {
	t := Split(text)
	if l.Pieces == nil {
		t.Tokens, t.Cut = t.Tokens[:min(limit, len(t.Tokens))], len(t.Tokens) > limit
		return t
	}
	var pieces []wordpiece.Piece
	pieces, t.Cut = l.Pieces.Encode(text, limit)
	t.Tokens = make([]Token, len(pieces))
	for i, piece := range pieces {
		word := -1
		if piece.Word >= 0 {
			word = min(sort.Search(len(t.Spans), func(w int) bool { return t.Spans[w].End > piece.Start }), len(t.Spans)-1)
		}
		t.Tokens[i] = Token{l.Names[piece.ID], word}
	}
	return t
}
