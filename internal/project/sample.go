package project

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const mostDrawn = 100_000

// A draw is the random sample's turns, in their order.
type draw struct {
	tickets []workspace.Ticket
	places  map[workspace.Key]int
}

func (d draw) has(key workspace.Key) bool { return d.within(key, len(d.tickets)) }

func (d draw) within(key workspace.Key, first int) bool {
	place, ok := d.places[key]
	return ok && place < first
}

func (p *Project) drawn() (d draw, err error) {
	ids, err := p.studiedIDs()
	if err != nil {
		return d, err
	}
	d.tickets, err = p.store.Sample(ids)
	d.places = make(map[workspace.Key]int, len(d.tickets))
	for i, t := range d.tickets {
		d.places[t.Key] = i
	}
	return d, err
}

// A sample is a draw with its labels. Only an unbroken run from its start is random: one with gaps could lack just the hard turns.
type sample struct {
	draw
	records  map[int64]*workspace.Record
	labelled int
	// run is the length of that run for the evidence, and runs for each dimension.
	run  int
	runs []int
	// spoiled says why the model in use cannot be checked by these labels.
	spoiled string
	// noReasoning is set if the codebook gives no label a bearing on the evidence.
	noReasoning bool
}

const markReasoning = "No class of the codebook is marked as reasoning, so your labels cannot correct the share of reasoning. Mark one under Codebook; no label is lost."

func (m *runner) sample() (s sample, err error) {
	m.project.erasing.RLock()
	defer m.project.erasing.RUnlock()
	if s.draw, err = m.project.drawn(); err != nil {
		return s, err
	}
	book := m.scheme.Codebook
	s.records, s.runs = map[int64]*workspace.Record{}, make([]int, len(book.Dimensions))
	for i, t := range s.tickets {
		if s.records[t.Conversation] == nil {
			if s.records[t.Conversation], err = m.project.load(t.Conversation, book); err != nil {
				return s, err
			}
			s.records[t.Conversation].Vectors = nil
		}
		c := &s.records[t.Conversation].Conversation
		whole := true
		for k, d := range book.Dimensions {
			whole = whole && (d.Reasoning() == 0 || !partlyLabelled(c, t.Turn, k))
		}
		if whole && c.Turns[t.Turn].Label() != transcript.Unlabelled {
			if s.labelled++; s.run == i {
				s.run++
			}
		}
		for k, d := range book.Dimensions {
			// Students' turns are no sample for a dimension that codes teachers too.
			if s.runs[k] == i && !d.Covers(transcript.Teacher) && decided(book, c, t.Turn, k) && !partlyLabelled(c, t.Turn, k) {
				s.runs[k]++
			}
		}
	}
	s.spoiled, s.noReasoning = m.spoils(s), !hasReasoning(book)
	return s, nil
}

// partlyLabelled reports whether a file labelled only some of the turn's rows, which does not tell what the turn holds.
func partlyLabelled(c *transcript.Conversation, turn, dimension int) bool {
	return slices.ContainsFunc(c.Turns[turn].Annotations, func(a transcript.Annotation) bool { return a.Partial && a.Dimension == dimension })
}

func decided(book *transcript.Codebook, c *transcript.Conversation, turn, dimension int) bool {
	return bits.OnesCount64(book.Decide(c, turn, dimension).Known>>1) == len(book.Dimensions[dimension].Classes)-1
}

func (m *runner) spoils(s sample) string {
	const remedy = " Retrain under Models, which leaves the sample out, and use the new model. No label is lost."
	used := s.tickets[:max(s.run, slices.Max(s.runs))]
	if len(used) > 0 && m.model.Settings().Feedback == pipeline.FeedbackHuman {
		return "The model in use is steered by your labels, so they cannot check it." + remedy
	}
	checked := map[int64]bool{}
	for _, t := range used {
		r := s.records[t.Conversation]
		first, known := m.Taught[r.ID]
		unknownHistory := m.Taught == nil && !isReadyMade(m.ID) && r.Seen
		if known && first <= t.Number || !known && !checked[r.ID] && (unknownHistory || m.model.TrainedOn(r.Conversation)) {
			return "The model in use was trained on turns that are now in the random sample, or on their conversations, so the sample cannot check it." + remedy
		}
		checked[r.ID] = true
	}
	return ""
}

// checks tells which of a conversation's labels can correct the model. The dimension of the evidence is -1.
func (s sample) checks(id int64) func(turn, dimension int) bool {
	return func(turn, dimension int) bool {
		run := s.run
		if dimension >= 0 {
			run = s.runs[dimension]
		}
		return s.spoiled == "" && s.within(workspace.Key{Conversation: id, Turn: turn}, run)
	}
}

// gap explains labels that do not count yet.
func (s sample) gap() string {
	if s.noReasoning {
		return markReasoning
	} else if s.labelled == s.run {
		return ""
	}
	return fmt.Sprintf("Of the sample's %d labels, %d count so far: they count in the order drawn, up to the first turn without one. "+
		"That turn was skipped, came in when conversations or roles changed, or has a tie to settle under Agreement.", s.labelled, s.run)
}

// caveat says why there is no interval.
func (s sample) caveat() string {
	const biased = "There is no interval, since a model's average can be far off in new classrooms. "
	switch {
	case s.spoiled != "":
		return biased + s.spoiled
	case s.noReasoning:
		return biased + markReasoning
	case len(s.tickets) == 0:
		return biased + "Draw a random sample in the app and label it. Other labels, such as those of the turns that the model is least sure of, cannot correct it."
	}
	return biased + fmt.Sprintf("It takes at least %d usable labels of the random sample among these turns.", stats.LeastSample)
}

// SampleStatus counts the random sample's turns. Problem says why some labels are not usable.
type SampleStatus struct {
	Drawn    int    `json:"drawn"`
	Labelled int    `json:"labelled"`
	Usable   int    `json:"usable"`
	Problem  string `json:"problem"`
}

func (s sample) view() SampleStatus {
	v := SampleStatus{len(s.tickets), s.labelled, s.run, cmp.Or(s.spoiled, s.gap())}
	if s.spoiled != "" {
		v.Usable = 0
	}
	return v
}

// Sample says how far the random sample has been labelled.
func (p *Project) Sample() (SampleStatus, error) {
	drawn, err := p.active.Load().sample()
	return drawn.view(), err
}

// SetSample says how many turns the random sample has.
func (p *Project) SetSample(size int) (SampleStatus, error) {
	if size < 0 || size > mostDrawn {
		return SampleStatus{}, Invalid.Errorf("size must be a whole number of turns from 0 to %d", mostDrawn)
	}
	if err := p.store.SetSampleSize(size); err != nil {
		return SampleStatus{}, err
	}
	return p.Sample()
}

// EditSample is SetSample for someone who saw a size.
func (p *Project) EditSample(size int, was Was) (SampleStatus, error) {
	defer p.revising()()
	drawn, err := p.drawn()
	if err = cmp.Or(err, was.check(map[string]int{"size": len(drawn.tickets)})); err != nil {
		return SampleStatus{}, err
	}
	return p.SetSample(size)
}

// sampleQueue offers the sample's turns that lack a label, in the order drawn. It needs no analysis.
func (m *runner) sampleQueue(e errand, limit int) (Queue, error) {
	drawn, sampleErr := m.sample()
	done, err := m.project.codingFor(e)
	if err = cmp.Or(sampleErr, err); err != nil {
		return Queue{}, err
	}
	book := m.scheme.Codebook
	if d := book.Dimensions[e.dimension]; e.Double || !d.Covers(transcript.Student) {
		return Queue{}, Invalid.Errorf("the random sample is of students' turns that have no label; choose a dimension that codes students, without double")
	}
	var waiting []workspace.Key
	for _, t := range drawn.tickets {
		c := &drawn.records[t.Conversation].Conversation
		if partlyLabelled(c, t.Turn, e.dimension) || done.own[t.Key].Codes == 0 && !decided(book, c, t.Turn, e.dimension) {
			waiting = append(waiting, t.Key)
		}
	}
	turns := []QueuedTurn{}
	for _, key := range m.project.holds.take(e, waiting, limit) {
		own, r := done.own[key], drawn.records[key.Conversation]
		own.Coder, own.Dimension = e.Coder, e.dimension
		turns = append(turns, offer(r.ID, r.Revision, r.Conversation, key.Turn, ShowLabel(own)))
	}
	return Queue{Left: len(waiting), Turns: turns}, nil
}
