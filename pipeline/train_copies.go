package pipeline

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/pipeline/internal/checkpoint"
	"github.com/mechtrace/mechtrace/transcript"
)

// joinCopies makes one conversation of those that several coders have labelled, each in a file of their own.
func (t *trainer) joinCopies(ctx context.Context, s *survey) error {
	// Given vectors may come with placeholders for text, and a checkpoint of version 1 counted every copy.
	if s.Dim > 0 || t.given != nil || checkpoint.Version(t.Checkpoint) == 1 {
		return nil
	}
	all := make([]coders.Copy, len(s.Outlines))
	for i, o := range s.Outlines {
		all[i] = coders.Copy{Text: o.Text, File: o.Path, Coding: string(o.Coding[:])}
	}
	groups := coders.Groups(all)
	if groups == nil {
		return nil
	}
	copies, err := t.readCopies(ctx, s.Outlines, slices.Sorted(slices.Values(slices.Concat(groups...))))
	if err != nil {
		return err
	}
	t.reader.joined = map[[2]int][][]transcript.Annotation{}
	for _, group := range groups {
		var versions []transcript.Conversation
		first := s.Outlines[group[0]]
		for _, i := range group {
			versions, s.Outlines[i].Turns = append(versions, copies[i]), 0
		}
		annotations := coders.Join(versions)
		c := coders.With(versions[0], t.codebook, annotations)
		if err := checkLabels(c, t.codebook, t.Feedback); err != nil {
			return err
		}
		joined := outlineOf(c)
		first.Labelled, first.Coded, first.Classes, first.Coding = joined.Labelled, joined.Coded, joined.Classes, joined.Coding
		s.Outlines[group[0]], t.reader.joined[[2]int{first.File, first.Place}] = first, annotations
	}
	s.Outlines = slices.DeleteFunc(s.Outlines, func(o outline) bool { return o.Turns == 0 })
	t.shared().warn("conversations that are in several files with different labels: %d. Each file is taken for a coder's, "+
		"and training uses the settled label, else the majority's", len(groups))
	return nil
}

// readCopies keeps only the labels of the conversations of the given numbers, which ascend.
func (t *trainer) readCopies(ctx context.Context, outlines []outline, numbers []int) (map[int]transcript.Conversation, error) {
	var wanted []outline
	for _, i := range numbers {
		wanted = append(wanted, outlines[i])
	}
	copies := map[int]transcript.Conversation{}
	return copies, t.reader.eachOutlined(ctx, wanted, func(i int, c transcript.Conversation) error {
		c.Turns, c.Extra = slices.Clone(c.Turns), nil
		for turn := range c.Turns {
			c.Turns[turn].Text = ""
		}
		copies[numbers[i]] = c
		return nil
	})
}
