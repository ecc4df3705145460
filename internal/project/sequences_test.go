package project

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// A plot is the test's own account of one file. Each row holds a tag, such as r7x, by which its turn is found.
type plot struct {
	File
	id     int64
	names  []string // the speakers', and lastly a nickname
	hidden []string
	given  []given
}

// given is a code, which must stay on a turn that holds one of the rows that it was given to.
type given struct {
	coder string
	class int
	tags  []string
}

var rowTag = regexp.MustCompile(`r\d+x`)

func (g given) touches(text string) bool {
	return slices.ContainsFunc(g.tags, func(tag string) bool { return strings.Contains(text, tag) })
}

const plotRows = 12

func newPlot(random *rand.Rand, number int, names ...string) *plot {
	p := &plot{File: fileOf(names[0]+" lesson.csv", "speaker,start,text\n"), names: names}
	for row := range plotRows {
		speaker := names[[]int{row, random.IntN(3)}[min(row/3, 1)]]
		p.Data = fmt.Appendf(p.Data, "%s,%d:00,r%dx in file %d says that %s heats it\n", speaker, row, row, number, names[(row+random.IntN(2))%4])
	}
	return p
}

func TestAnySequenceOfChangesKeepsLabelsAndHidesNames(t *testing.T) {
	a := open(t, Config{})
	seeds := uint64(12)
	if testing.Short() {
		seeds = 4
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		plots := []*plot{newPlot(random, 1, "Quillon", "Marisol", "Thaddeus", "Zuzu"), newPlot(random, 2, "Ignatius", "Wilhelmina", "Barnaby", "Kiki")}
		var steps []string
		for range 25 {
			p := plots[random.IntN(2)]
			step, said := a.step(random, p)
			steps = append(steps, step)
			if a.checkPlots(plots, said); t.Failed() {
				t.Fatalf("seed %d, after:\n%s", seed, strings.Join(steps, "\n"))
			}
		}
		a.ok(a.DeleteConversations())
	}
}

// step does one thing at random, and returns what the project said of the conversation, if anything.
func (a *fixture) step(random *rand.Rand, p *plot) (description string, said *Added) {
	note := func(action string, given any, said Added) (string, *Added) {
		if p.id == 0 {
			p.id, p.given = said.ID, nil
		}
		if said.Anonymized {
			p.hidden = append(p.hidden, p.names[:3]...)
		}
		return fmt.Sprint(p.Name, ": ", action, " ", given), &said
	}
	options := func() (fields []string) {
		var speakers []string
		if random.IntN(3) == 0 {
			speakers = append(speakers, p.names[1]+","+p.names[0])
		}
		if random.IntN(4) == 0 {
			if fields = append(fields, "anonymize", "true"); random.IntN(2) == 0 {
				speakers, p.hidden = append(speakers, p.names[3]+","+p.names[2]), append(p.hidden, p.names[3])
			}
			p.hidden = append(p.hidden, p.names[:3]...)
		}
		return append(fields, "speakers", strings.Join(speakers, "\n"), "time_format", []string{"", "hh:mm"}[random.IntN(2)])
	}
	add := func(f File) (string, *Added) { return note("add "+f.Name, f.Fields, a.upload(f)) }
	edit := func(e revision.Edit) (string, *Added) { return note("edit", e, must(a.edit(p.id, e))[0]) }
	choice := random.IntN(12)
	if p.id == 0 || choice < 2 {
		return add(with(p.File, append(options(), "as_new", fmt.Sprint(p.id == 0))...)) // The two files are much alike.
	}
	c := a.stored(p.id)
	switch choice {
	case 2, 3:
		f := with(p.File, options()...)
		if c.Reading.FileKept {
			f.Name, f.Data = "", nil
		}
		return note("read again", f.Fields, a.readAgain(p.id, f))
	case 4:
		return edit(revision.Edit{Speakers: renames{c.Speakers[random.IntN(len(c.Speakers))].Name: c.Speakers[0].Name}})
	case 5:
		p.hidden = append(p.hidden, p.names[:3]...)
		return edit(revision.Edit{Anonymize: true})
	case 6:
		p.hidden = append(p.hidden, p.names[3])
		return edit(revision.Edit{Words: renames{p.names[3]: "someone"}})
	case 7:
		if random.IntN(2) == 0 {
			return add(fileOf("labels.csv", a.exported("labels.csv", p.id)))
		}
		a.ok(a.DeleteConversation(p.id))
		p.id, p.hidden = 0, nil
		return p.Name + ": delete", nil
	}
	turn, coder, class := c.Turns[random.IntN(len(c.Turns))], []string{"Ann", "Bo"}[random.IntN(2)], 1+random.IntN(7)
	memo := slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return slices.Contains(p.hidden, name) || name == p.names[3] })
	must(a.SetLabel(at(p.id, turn.Turn.Turn), LabelEdit{Coder: coder, Codes: []int{class}, Memo: new(strings.Join(memo, ", ")), Revision: &c.Revision}))
	p.given = slices.DeleteFunc(p.given, func(g given) bool { // which this label overwrites
		return g.coder == coder && g.touches(turn.Text) && slices.ContainsFunc(turn.Labels, func(l Label) bool { return l.Coder == coder && slices.Contains(l.Codes, g.class) })
	})
	p.given = append(p.given, given{coder, class, rowTag.FindAllString(turn.Text, -1)})
	return fmt.Sprint(p.Name, ": ", coder, " labels ", turn.Turn.Turn), nil
}

func (a *fixture) checkPlots(plots []*plot, said *Added) {
	present, gone := 0, []string{}
	for _, p := range plots {
		if p.id == 0 {
			gone = append(gone, p.names...)
			continue
		}
		present, gone = present+1, append(gone, p.hidden...)
		r := must(a.store.Record(p.id))
		if said != nil && said.ID == p.id {
			stored := []report.Quote{}
			for t := range min(previewTurns, len(r.Turns)) {
				stored = append(stored, quote(r.Conversation, t))
			}
			if said.Name != r.Name || said.Turns != len(r.Turns) || !slices.Equal(said.Speakers, r.Speakers) || !slices.Equal(said.Preview, stored) {
				a.t.Errorf("the project said %+v of %+v", said, r)
			}
		}
		p.checkLabels(a, r)
	}
	a.mustLack(gone...)
	if stored := len(must(a.store.List())); stored != present {
		a.t.Errorf("%d conversations are stored, of %d files", stored, present)
	}
}

func (p *plot) checkLabels(a *fixture, r *workspace.Record) {
	var rows []string
	for _, turn := range r.Turns {
		rows = append(rows, rowTag.FindAllString(turn.Text, -1)...)
	}
	if len(rows) != plotRows {
		a.t.Errorf("the rows are %v", rows)
	}
	for i, g := range p.given {
		var tags []string
		for _, turn := range r.Turns {
			if g.touches(turn.Text) && slices.ContainsFunc(turn.Annotations, func(a transcript.Annotation) bool { return a.Coder == g.coder && a.Codes>>g.class&1 == 1 }) {
				tags = append(tags, rowTag.FindAllString(turn.Text, -1)...)
			}
		}
		if p.given[i].tags = tags; tags == nil {
			a.t.Errorf("%+v was lost", g)
		}
	}
}
