package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words/copies"
	"github.com/mechtrace/mechtrace/transcript"
)

// An outline is what every rank knows of every conversation. Here and below, fields are exported to travel between ranks.
type outline struct {
	File, Place              int // the file's number, and the conversation's within it
	FirstRow                 int // the number of data rows in the files before
	Turns, Members, Labelled int
	Classes                  [2]uint64 // a bit for each class that it has an example of
	Text                     string    // textDigest
	Content                  [16]byte  // a digest of its text, speakers, labels and vectors
	Coding, Roles            [8]byte   // and of its annotations, and its members
	Coded                    bool      // some turn has an annotation
	Path, Phenomenon         string
	Signature                *copies.Signature // nil if its students say too little
}

// A survey is the first pass over the training data, of which each rank reads some files.
type survey struct {
	Outlines []outline
	Rows     map[int]int // by file
	// Sample has the turns with the lowest priorities, on which the encoder's reduction is fitted.
	Sample []sampledTurn
	// Dim and Silence are those of the first file that brings its own vectors.
	Dim     int
	Silence []float32
}

type sampledTurn struct {
	Priority uint64
	Text     string
}

// reductionTurns is plenty for 128 principal components.
const reductionTurns = 50_000

// survey reads the data once, to find its mistakes before any long work and to learn its size.
func (t *trainer) survey(ctx context.Context) (*survey, error) {
	mine := &survey{Rows: map[int]int{}}
	var files []int
	for file := t.peers.Rank(); file < len(t.reader.files); file += t.peers.Size() {
		files = append(files, file)
	}
	err := t.reader.each(ctx, files, func(number int, file transcript.File) error {
		mine.Rows[number] = file.Rows
		for place, c := range file.Conversations {
			if err := checkLabels(c, t.codebook, t.Feedback); err != nil {
				return err
			}
			mine.add(c, number, place, t.data)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	mine.trimSample()
	return cluster.Combine(t.peers, mine, func(parts []*survey) (*survey, error) {
		all := mergeSurveys(parts)
		return all, t.checkSurvey(all)
	})
}

func (s *survey) add(c transcript.Conversation, file, place int, data Data) {
	o := outlineOf(c)
	o.File, o.Place, o.Phenomenon = file, place, data.phenomenonOf(c)
	if signature, signed := coders.Signature(&c); signed {
		o.Signature = &signature
	}
	s.Outlines = append(s.Outlines, o)
	if c.Vectors != nil && s.Dim == 0 {
		s.Dim, s.Silence = len(c.Vectors[0]), c.Silence
	}
	if data.Embeddings != "" || c.Vectors != nil {
		return
	}
	// Priorities follow from the text alone, so the sample depends neither on the files' order nor on the ranks.
	seed := sha256.Sum256([]byte(o.Text))
	priorities := rand.NewChaCha8(seed)
	for _, turn := range c.Turns {
		// A copy, since the text shares its memory with that of many other turns.
		s.Sample = append(s.Sample, sampledTurn{priorities.Uint64(), strings.Clone(turn.Text)})
	}
	if len(s.Sample) > 4*reductionTurns {
		s.trimSample()
	}
}

func (s *survey) trimSample() {
	slices.SortFunc(s.Sample, func(a, b sampledTurn) int { return cmp.Compare(a.Priority, b.Priority) })
	s.Sample = slices.Clone(s.Sample[:min(len(s.Sample), reductionTurns)])
}

func outlineOf(c transcript.Conversation) outline {
	o := outline{Turns: len(c.Turns), Members: len(c.Speakers), Text: textDigest(c), Path: c.File}
	content := sha256.New()
	record, coding, roles := []byte(o.Text), []byte{}, []byte{}
	for _, m := range c.Members {
		roles = append(roles, m.Role...)
	}
	for _, turn := range c.Turns {
		coding, o.Coded = coders.AppendCoding(coding, turn), o.Coded || turn.Label() >= 0 || turn.Annotations != nil
		if turn.Label() >= 0 {
			o.Labelled++
			o.Classes[turn.Label()/64] |= 1 << (turn.Label() % 64)
		}
		record = binary.AppendVarint(binary.AppendVarint(record, int64(turn.Speaker)), int64(turn.Label()))
		for _, row := range turn.Rows {
			record = binary.AppendVarint(record, int64(row))
		}
		record = binary.AppendVarint(record, -1)
	}
	content.Write(record)
	for _, vector := range c.Vectors {
		binary.Write(content, binary.LittleEndian, vector)
	}
	o.Content, o.Coding, o.Roles = [16]byte(content.Sum(nil)), shortDigest(coding), shortDigest(roles)
	return o
}

func shortDigest(data []byte) [8]byte {
	digest := sha256.Sum256(data)
	return [8]byte(digest[:])
}

func mergeSurveys(parts []*survey) *survey {
	all := &survey{Rows: map[int]int{}}
	for _, part := range parts {
		all.Outlines = append(all.Outlines, part.Outlines...)
		all.Sample = append(all.Sample, part.Sample...)
		for file, rows := range part.Rows {
			all.Rows[file] = rows
		}
		if all.Dim == 0 {
			all.Dim, all.Silence = part.Dim, part.Silence
		}
	}
	all.trimSample()
	slices.SortStableFunc(all.Outlines, func(a, b outline) int { return cmp.Compare(a.File, b.File) })
	file, rows := 0, 0
	for i := range all.Outlines {
		for ; file < all.Outlines[i].File; file++ {
			rows += all.Rows[file]
		}
		all.Outlines[i].FirstRow = rows
	}
	return all
}

func (t *trainer) checkSurvey(s *survey) error {
	rows := 0
	for _, n := range s.Rows {
		rows += n
	}
	if len(s.Outlines) == 0 {
		return errors.New("none of the files is a transcript that could be read")
	}
	if err := t.given.checkRows(rows); err != nil {
		return err
	}
	if s.Dim > 0 && len(s.Sample) > 0 {
		return errors.New("some files bring vectors and others only text; train on one kind")
	}
	if examplesIn(t.codebook) != nil && len(s.Sample) == 0 && t.learnsInContext() {
		return errors.New(`the codebook's "examples" need an encoder, and the data brings its own vectors; give the text alone, or take the examples out`)
	}
	if t.data.Phenomenon != "" && (len(s.Sample) == 0 || !t.learnsInContext()) {
		return setting.Errorf("%v needs an encoder and the default classifier, so this model would take no account of it; leave it out", setting.Phenomenon)
	}
	if _, labelled := totals(s.Outlines); labelled == 0 && t.needsLabels() {
		if !t.codebook.Plain {
			return errors.New("no student's turn is labelled in a dimension that has a class for reasoning, so there is nothing to learn from; " +
				"check the roles, and that the tables have the codebook's columns")
		}
		return setting.Errorf("no turn has a label, so there is nothing to learn from; label some turns with classes 0 to %d in a column named \"label\" "+
			"(or name yours with %v or %v), or %v",
			len(t.codebook.Classes())-1, setting.LabelColumn, setting.Codebook, setting.UseStarter)
	}
	return nil
}

func (t *trainer) needsLabels() bool {
	kind := t.judgeKind()
	if kind.learned {
		return !t.soft() || t.FineTune || !CanStartFromExamples(t.codebook)
	}
	return kind.vectors && t.Init == InitInformed // the Gaussians start from the labels
}

func totals(outlines []outline) (turns, labelled int) {
	for _, o := range outlines {
		turns, labelled = turns+o.Turns, labelled+o.Labelled
	}
	return turns, labelled
}

// shareOf returns the first of a rank's conversations and the one after its last. Shares are runs of
// conversations, so that a rank opens few files, and are as equal in turns as whole conversations allow.
func shareOf(outlines []outline, rank, ranks int) (first, end int) {
	total, _ := totals(outlines)
	before := 0
	for _, o := range outlines {
		owner := (2*before + o.Turns) * ranks / (2 * total)
		if before += o.Turns; owner < rank {
			first++
		}
		if owner <= rank {
			end++
		}
	}
	return first, end
}
