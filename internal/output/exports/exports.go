// Package exports writes results for other programs: Word, REFI-QDA (NVivo, MAXQDA, ATLAS.ti) and ELAN.
//
// Each format takes results one at a time with their excerpts, and needs only a result's Conversation and Codes.
// No path is written, nor anything else that replacing names leaves alone, except the coders' names: see CoderNumbers.
package exports

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Info is what the results of one export share.
type Info struct {
	// Labels is the codebook that the conversations were read with, and Model that of the results' Codes, if they have any.
	Labels, Model *transcript.Codebook
	// Notice is what a reader should know of the model.
	Notice string
}

// Kind says how an excerpt was chosen.
type Kind int

// A person stars an excerpt. The model finds the others.
const (
	Starred Kind = iota
	Moment
	Episode
)

func (k Kind) plural() string { return [...]string{"Starred excerpts", "Moments", "Episodes"}[k] }

// Excerpt is a stretch of a conversation: turns First to Last, from 0 and both included.
type Excerpt struct {
	Kind        Kind
	First, Last int
	Title, Note string // either may be empty
	Coder       string // who starred it
}

// OfMoment describes one that the model found, numbered from 1 as in the tables.
func OfMoment(number int, m pipeline.Moment) Excerpt {
	return Excerpt{Kind: Moment, First: m.First, Last: m.Last, Title: fmt.Sprintf("Moment %d", number),
		Note: fmt.Sprintf("The model's score is %.2f, on a scale from 0 to 1.", m.Score)}
}

// OfEpisode is OfMoment for an episode.
func OfEpisode(number int, e pipeline.Episode) Excerpt {
	return Excerpt{Kind: Episode, First: e.First, Last: e.Last, Title: fmt.Sprintf("Episode %d", number),
		Note: fmt.Sprintf("The model's estimate of the number of turns with reasoning is %.1f.", e.Reasoning)}
}

// Found lists a result's moments, and then its episodes.
func Found(r *pipeline.Result, window, top int) (excerpts []Excerpt) {
	for i, m := range r.Moments(window, top) {
		excerpts = append(excerpts, OfMoment(i+1, m))
	}
	for i, e := range r.Episodes() {
		excerpts = append(excerpts, OfEpisode(i+1, e))
	}
	return excerpts
}

func (e Excerpt) turns() string {
	if e.First == e.Last {
		return fmt.Sprintf("turn %d", e.First+1)
	}
	return fmt.Sprintf("turns %d–%d", e.First+1, e.Last+1)
}

func checkExcerpts(c *transcript.Conversation, excerpts []Excerpt) error {
	for _, e := range excerpts {
		if e.First < 0 || e.Last < e.First || e.Last >= len(c.Turns) {
			return fmt.Errorf("an excerpt of %q has %s, and the conversation has %d turns", c.Name, e.turns(), len(c.Turns))
		}
	}
	return nil
}

// modelName stands where a coder's would.
const modelName = ours.ModelCoder

// CoderNumbers replaces coders' names, alike in every result. A coder may be a teacher who speaks, or be named after a file.
type CoderNumbers map[string]string

// Hide returns a copy of r whose coders are "Coder 1" and so on.
func (n CoderNumbers) Hide(r *pipeline.Result) *pipeline.Result {
	hidden := *r
	hidden.Conversation.Turns = slices.Clone(r.Conversation.Turns)
	for t := range hidden.Conversation.Turns {
		turn := &hidden.Conversation.Turns[t]
		turn.Annotations = slices.Clone(turn.Annotations)
		for i, a := range turn.Annotations {
			if a.Coder != "" && a.Coder != transcript.Settled {
				n[a.Coder] = cmp.Or(n[a.Coder], fmt.Sprintf("Coder %d", len(n)+1))
				turn.Annotations[i].Coder = n[a.Coder]
			}
		}
	}
	return &hidden
}

// classesIn lists the classes whose bits are set.
func classesIn(d transcript.Dimension, codes uint64) (classes []transcript.Class) {
	for i, class := range d.Classes {
		if codes>>i&1 == 1 {
			classes = append(classes, class)
		}
	}
	return classes
}

// said is a turn's text. Arrays of vectors may have none.
func said(turn transcript.Turn) string { return cmp.Or(turn.Text, "[no text]") }

// clock is empty for a time that is not known.
func clock(seconds float64) string {
	if !(seconds >= 0) || math.IsInf(seconds, 0) {
		return ""
	}
	s := int64(seconds)
	if s < 3600 {
		return fmt.Sprintf("%02d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

func attributeNames(c *transcript.Conversation) []string {
	return slices.Sorted(maps.Keys(c.Attributes))
}

// plainText has one kind of line end, and nothing that a reader would count as other than one character.
func plainText(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\ufffd"))
}

// An archive is a zip file that is the same for the same results. It keeps its first error.
type archive struct {
	zip *zip.Writer
	err error
}

func (a *archive) part(name string) io.Writer {
	if a.err == nil {
		var part io.Writer
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if part, a.err = a.zip.CreateHeader(header); a.err == nil {
			return part
		}
	}
	return io.Discard
}

func (a *archive) write(part io.Writer, text string) {
	_, err := io.WriteString(part, text)
	a.err = cmp.Or(a.err, err)
}

func (a *archive) add(name, text string) { a.write(a.part(name), text) }

func (a *archive) close() error {
	return cmp.Or(a.err, a.zip.SetComment(ours.Untouched), a.zip.Close())
}
