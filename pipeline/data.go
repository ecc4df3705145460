package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// Data says where conversations come from: files, or memory.
type Data struct {
	// Paths are files or folders.
	Paths []string
	// Read says how to read them. With no Codebook, training takes Russ's and analysis the model's.
	// A model remembers KeepRows, so analysis ignores it.
	Read transcript.Options
	// Embeddings is an .npy file with a vector for each data row of Paths, used in place of an encoder.
	// Silence is one with the vector of silence, which is otherwise zero.
	Embeddings, Silence string

	// Phenomenon says in a sentence or two what is being explained, for the conversations that have no [PhenomenonAttribute].
	Phenomenon string

	// Conversations stand in for Paths. Read must then hold the Codebook and KeepRows that they were read with.
	// Either all have Vectors, or none.
	Conversations []transcript.Conversation

	// Embed is an encoder of your own. It is given each conversation's texts, and returns a vector of about unit length for each.
	// Training then holds the data in memory, and the model needs the same function to be applied.
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
	// Feedback is a classifier of your own, for FeedbackGiven. It returns each turn's probability of showing reasoning.
	Feedback func(c transcript.Conversation) ([]float64, error)

	unlabelled bool // hides the labels from whatever reads it
}

// PhenomenonAttribute, in any case, names the attribute that says what a conversation tries to explain.
const PhenomenonAttribute = "phenomenon"

// IsPhenomenon reports whether an attribute's name is that one.
func IsPhenomenon(attribute string) bool { return strings.EqualFold(attribute, PhenomenonAttribute) }

func (d Data) phenomenonOf(c transcript.Conversation) string {
	for _, name := range slices.Sorted(maps.Keys(c.Attributes)) {
		if value := strings.TrimSpace(c.Attributes[name]); IsPhenomenon(name) && value != "" {
			return value
		}
	}
	return strings.TrimSpace(d.Phenomenon)
}

// Load reads all of the data into memory, with each turn's vector where Embeddings gives them.
func (d Data) Load(ctx context.Context) ([]transcript.Conversation, error) {
	var all []transcript.Conversation
	err := d.each(ctx, func(c transcript.Conversation) error {
		all = append(all, c)
		return nil
	})
	return all, err
}

func (d Data) validate() error {
	switch {
	case len(d.Paths) == 0 && len(d.Conversations) == 0:
		return errors.New("there are no transcripts to read; name a file or a folder")
	case len(d.Paths) > 0 && len(d.Conversations) > 0:
		return errors.New("the data has both paths and conversations; give one or the other")
	case d.Embeddings != "" && len(d.Paths) == 0:
		return setting.Errorf("%v goes with the files whose rows it embeds; name them", setting.Embeddings)
	case d.Embed != nil && d.Embeddings != "":
		return setting.Errorf("Data.Embed and %v both give the vectors; keep one", setting.Embeddings)
	case d.Silence != "" && d.Embeddings == "":
		return setting.Errorf("%v goes with %v; an encoder embeds silence by itself", setting.Silence, setting.Embeddings)
	}
	for _, c := range d.Conversations {
		if err := checkConversation(c); err != nil {
			return err
		}
	}
	return nil
}

// each streams the conversations in order, with their given vectors.
func (d Data) each(ctx context.Context, f func(transcript.Conversation) error) error {
	if err := d.validate(); err != nil {
		return err
	}
	given, err := d.openEmbeddings()
	if err != nil {
		return err
	}
	defer given.close()
	rows := 0
	err = d.eachFile(ctx, d.Paths, func(file transcript.File) error {
		first := rows
		if rows += file.Rows; given != nil && rows > given.Rows() {
			return nil // count the rest, to say how many rows there are
		}
		for _, c := range file.Conversations {
			if err := cmp.Or(given.attach(&c, first), d.embedWith(ctx, &c)); err != nil {
				return err
			}
			if err := errors.Join(ctx.Err(), f(c)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return given.checkRows(rows)
}

// eachFile streams files. Conversations in memory count as one file with no path.
func (d Data) eachFile(ctx context.Context, paths []string, f func(transcript.File) error) error {
	if d.unlabelled {
		f = withoutLabels(f)
	}
	if len(d.Conversations) > 0 {
		return f(transcript.File{Conversations: slices.Clip(d.Conversations)})
	}
	return transcript.Each(ctx, paths, d.Read, f)
}
