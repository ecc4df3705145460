package output

import (
	"archive/zip"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/exports"
	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/pipeline"
)

func (a *Analysis) exportInfo() exports.Info {
	return exports.Info{Labels: a.Labels, Model: a.Model.Codebook(), Notice: a.Notice()}
}

// whole is what an export of whole conversations takes of an item.
func (a *Analysis) whole(item Item) (*pipeline.Result, []exports.Excerpt) {
	excerpts := slices.Concat(item.Starred, exports.Found(item.Result, a.Window, a.Top))
	for i := range excerpts {
		excerpts[i] = a.withCode(excerpts[i])
	}
	if a.HideCoders {
		return a.coders.Hide(item.Result), excerpts
	}
	return item.Result, excerpts
}

// withCode keeps a moment that was ranked by a code from passing for one of reasoning.
func (a *Analysis) withCode(e exports.Excerpt) exports.Excerpt {
	if a.Code != "" && e.Kind == exports.Moment {
		e.Note += fmt.Sprintf(" It is for the code %q, not for reasoning.", a.Code)
	}
	return e
}

const wordName = "excerpts.docx"

var bestExcerpts = &Output{
	Name: wordName, About: "Excerpts for a paper, in Word: the `--top` best moments of the corpus, and then the `--top` episodes with the most reasoning.",
	Analyze: OnExport, Key: "docx",
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		type candidate struct {
			exports.Excerpt
			talk *pipeline.Result
		}
		moments, episodes := ranking.Top[candidate]{N: a.Top}, ranking.Top[candidate]{N: a.Top}
		add := func(item Item) error {
			talk := &pipeline.Result{Conversation: item.Conversation}
			talk.Conversation.Vectors = nil
			for i, m := range item.Moments(a.Window, a.Top) {
				moments.Offer(ranking.OfMoment(m.First, m.Last, m.Score, a.Window), func() candidate { return candidate{exports.OfMoment(i+1, m), talk} })
			}
			for i, e := range item.Episodes() {
				episodes.Offer(ranking.Merit{Score: e.Reasoning}, func() candidate { return candidate{exports.OfEpisode(i+1, e), talk} })
			}
			return nil
		}
		write := func(w io.Writer) error {
			document := exports.NewWord(w, a.exportInfo())
			for _, c := range slices.Concat(moments.Best(), episodes.Best()) {
				c.Title += " of " + c.talk.Conversation.Name
				if err := document.Add(c.talk, []exports.Excerpt{a.withCode(c.Excerpt)}); err != nil {
					return err
				}
			}
			return document.Close()
		}
		return writer{add, func() error { return a.write(to, name, write) }}, nil
	},
}

var starredExcerpts = &Output{
	Name: wordName, About: "The excerpts that you have starred, with your notes, in Word.", InApp: true, Reads: OnlyStarred,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		f, err := a.create(to, name)
		if err != nil {
			return writer{}, err
		}
		document := exports.NewWord(f, a.exportInfo())
		return writer{func(item Item) error { return document.Add(item.Result, item.Starred) }, document.Close}, nil
	},
}

var project = &Output{
	Name: "project.qdpx", About: "A REFI-QDA project for NVivo, MAXQDA and ATLAS.ti: every conversation, with its attributes, codes, moments and episodes.",
	Analyze: OnExport, Key: "qdpx", InApp: true, Reads: Excerpts,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		f, err := a.create(to, name)
		if err != nil {
			return writer{}, err
		}
		p := exports.NewProject(f, a.exportInfo())
		return writer{func(item Item) error { return p.Add(a.whole(item)) }, p.Close}, nil
	},
}

var elanFiles = &Output{
	Name: ours.ELANFolder + "/001-NAME.eaf", Patterns: []string{ours.ELANFolder + "/[0-9][0-9][0-9]*-*.eaf"},
	About:   "A file for ELAN for each conversation, with its attributes, codes, moments and episodes.",
	Analyze: OnExport, Key: "eaf", Reads: Excerpts,
	start: func(a *Analysis, _ string, to Destination) (writer, error) {
		var turns, conversations int // that have no times
		add := func(item Item) error {
			return a.write(to, ours.ELANFolder+"/"+a.numbered(item, "eaf"), func(w io.Writer) error {
				r, excerpts := a.whole(item)
				estimated, err := exports.WriteELAN(w, a.exportInfo(), r, excerpts)
				turns, conversations = turns+estimated, conversations+min(estimated, 1)
				return err
			})
		}
		return writer{add, func() error {
			if turns > 0 {
				a.Warn(fmt.Sprintf(`ELAN needs times, and %d turns of %d conversations have none, or none that keeps their order; in %s they are placed `+
					`by their length and marked "estimated", so they will not match a recording`, turns, conversations, to.path(ours.ELANFolder)))
			}
			return nil
		}}, nil
	},
}

var elanArchive = &Output{
	Name: "elan.zip", About: "The files for ELAN, in one archive.", InApp: true, Reads: Excerpts,
	start: func(a *Analysis, name string, to Destination) (writer, error) {
		f, err := a.create(to, name)
		if err != nil {
			return writer{}, err
		}
		archive := zip.NewWriter(f)
		return writer{func(item Item) error {
			part, err := archive.CreateHeader(&zip.FileHeader{Name: a.numbered(item, "eaf"), Method: zip.Deflate, Modified: time.Now()})
			if err == nil {
				r, excerpts := a.whole(item)
				_, err = exports.WriteELAN(part, a.exportInfo(), r, excerpts)
			}
			return err
		}, archive.Close}, nil
	},
}
