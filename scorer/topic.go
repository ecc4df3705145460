package scorer

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// A topic is what an item's answers are about. No model can be trusted with an answer that is unlike all that it learned from.
type topic struct {
	Stems []string `json:"stems"` // sorted
	// Prose is set if the answers are sentences of English, so that a bare list of words stands out.
	Prose bool `json:"prose,omitempty"`
	// NoScore is set if people gave more than the lowest score to answers about something else, as where a wrong claim
	// ranks below no claim. The lowest score would then be wrong, so such an answer gets none.
	NoScore bool `json:"no_score,omitempty"`
	// An answer is far off if its vector's product with Centre is under Far. The paper's kinds have neither.
	Centre []float32 `json:"centre,omitempty"`
	Far    float32   `json:"far,omitempty"`
}

// functionWords say nothing of a topic. Those that can answer a question alone, such as "no" and "more", are not among them.
var functionWords = strings.Fields(`a about after all also am an and any are as at be because been before being but by can could did do does doing
	don't dont for from get got had has have he her here him his how i i'm if in into is it it's its just know like me my of on or other our
	she so some than that the their them then there these they think this those to too very was we were what when where which while who why
	will with would you your`)

// unrelated texts show what likeness an encoder finds where there is none.
var unrelated = []string{
	"We went to my aunt's house for the weekend.", "Can I go to the bathroom?", "The concert tickets were sold out by Friday.",
	"Her favourite film is a comedy.", "I forgot what the teacher said.",
}

const (
	// A stem is of the topic if the rubric has it, or an answer that earned something, or this many other answers.
	vouched = 3
	// Among more answers than this it takes more in proportion, since any word turns up in a large set.
	usualAnswers = 200
	// farShare is how far Far lies from the likeness of unrelated texts towards that of the median answer.
	farShare    = 0.45
	leastInList = 8
	leastStrays = 3
)

// A vocabulary is a text's words, sorted into kinds.
type vocabulary struct {
	// stems has each content word's once. A text with none, such as "I don't know" or "A", has itself.
	stems            []string
	spelled, joining int // the words of two letters or more, and the function words
}

func vocabularyOf(lowerCase []string) (v vocabulary) {
	var all []string
	for _, word := range lowerCase {
		first, size := utf8.DecodeRuneInString(word)
		if !unicode.IsLetter(first) && !unicode.IsNumber(first) {
			continue
		}
		if all = append(all, word); unicode.IsLetter(first) && size < len(word) {
			v.spelled++
		}
		if slices.Contains(functionWords, word) {
			v.joining++
		} else {
			v.stems = append(v.stems, words.Stem(word))
		}
	}
	if v.stems == nil {
		v.stems = []string{strings.Join(all, " ")}
	}
	slices.Sort(v.stems)
	v.stems = slices.Compact(v.stems)
	return v
}

func (it *item) topicOf(train []int) *topic {
	train = slices.DeleteFunc(slices.Clone(train), func(i int) bool { return it.repeats[i] })
	votes, needed := map[string]int{}, max(vouched, vouched*len(train)/usualAnswers)
	vocabularies, own := make([]vocabulary, len(train)), make([]int, len(train))
	spelled, joining := 0, 0
	for k, i := range train {
		a, v := it.answers[i], vocabularyOf(it.texts[i].Words)
		if vocabularies[k], own[k] = v, 1; a.Score != nil && *a.Score > it.Scale.Min || slices.Contains(a.labels(it.Ideas), 1) {
			own[k] = vouched
		}
		for _, stem := range v.stems {
			votes[stem] += own[k]
		}
		spelled, joining = spelled+v.spelled, joining+v.joining
	}
	for _, idea := range it.Ideas {
		for _, stem := range vocabularyOf(tokens.Split(idea.Description).Words).stems {
			votes[stem] += needed
		}
	}
	// The strays are the scored answers that would be off the topic of the others.
	strays, credited := 0, 0
	for k, i := range train {
		if it.answers[i].Score != nil && !slices.ContainsFunc(vocabularies[k].stems, func(stem string) bool { return votes[stem]-own[k] >= needed }) {
			if strays++; own[k] == vouched {
				credited++
			}
		}
	}
	maps.DeleteFunc(votes, func(_ string, n int) bool { return n < needed })
	return &topic{Stems: slices.Sorted(maps.Keys(votes)), Prose: 4*joining > spelled, NoScore: credited >= leastStrays && 2*credited > strays}
}

func (t *topic) likeness(vector []float32) float32 {
	return blas32.Implementation().Sdot(len(t.Centre), t.Centre, 1, vector, 1)
}

// locate sets the centre from the item's own texts, and the bound from those and the unrelated ones.
func (t *topic) locate(own, others []*judge.Answer) {
	t.Centre = make([]float32, len(own[0].Vector))
	for _, a := range own {
		blas32.Implementation().Saxpy(len(t.Centre), 1/float32(len(own)), a.Vector, 1, t.Centre, 1)
	}
	median := func(answers []*judge.Answer) float32 {
		likenesses := make([]float32, len(answers))
		for i, a := range answers {
			likenesses[i] = t.likeness(a.Vector)
		}
		slices.Sort(likenesses)
		return likenesses[len(answers)/2]
	}
	t.Far = farShare*median(own) + (1-farShare)*median(others)
}

// judge finds an answer off the topic if under a quarter of its stems belong to it. Where meaning is known too,
// it does so if the meaning is far off and at most half belong. A nil topic finds nothing.
func (t *topic) judge(lowerCase []string, vector []float32) (offTopic, wordList bool) {
	if t == nil || len(lowerCase) == 0 {
		return false, false
	}
	v, known := vocabularyOf(lowerCase), 0
	for _, stem := range v.stems {
		if _, found := slices.BinarySearch(t.Stems, stem); found {
			known++
		}
	}
	if offTopic = 4*known < len(v.stems); len(t.Centre) > 0 {
		offTopic = 2*known <= len(v.stems) && t.likeness(vector) < t.Far
	}
	return offTopic, !offTopic && t.Prose && v.spelled >= leastInList && 10*v.joining < v.spelled
}
