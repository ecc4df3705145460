package project

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/internal/output/exports"
	"github.com/mechtrace/mechtrace/pipeline"
)

// documentExporter writes excerpts.docx, which has what was starred, or project.qdpx or elan.zip, which have whole conversations.
func (m *runner) documentExporter(ctx context.Context, w io.Writer, o order, rank func(*pipeline.Result) (*pipeline.Result, error)) (exporter, error) {
	entries, err := m.project.entriesByID()
	if err != nil {
		return exporter{}, err
	}
	info := exports.Info{Labels: m.scheme.Codebook, Model: m.model.Codebook(), Notice: m.model.Notice()}
	hideCoders, coders := slices.ContainsFunc(o.ids, func(id int64) bool { return entries[id].Reading.Anonymized }), exports.CoderNumbers{}
	var (
		add func(*pipeline.Result, []exports.Excerpt) error
		end func() error
	)
	switch o.File {
	case "excerpts.docx":
		document := exports.NewWord(w, info)
		add, end = document.Add, document.Close
	case "project.qdpx":
		project := exports.NewProject(w, info)
		add, end = project.Add, project.Close
	default:
		add, end = elanArchive(w, info)
	}
	return exporter{end: func() error {
		for _, id := range o.ids {
			excerpts, err := m.project.starred(id)
			if err != nil {
				return err
			} else if _, stored := entries[id]; stored && excerpts == nil && o.File == "excerpts.docx" {
				continue
			}
			r, err := m.result(ctx, id)
			if err == nil {
				r, err = rank(r)
			}
			if err != nil {
				return err
			}
			if o.File != "excerpts.docx" {
				excerpts = append(excerpts, exports.Found(r, o.Window, o.Top)...)
			}
			if hideCoders {
				r = coders.Hide(r)
			}
			if err := add(r, excerpts); err != nil {
				return err
			}
		}
		return end()
	}}, nil
}

func (p *Project) starred(id int64) (excerpts []exports.Excerpt, err error) {
	stored, err := p.store.Excerpts(id)
	for _, e := range stored {
		excerpts = append(excerpts, exports.Excerpt{Kind: exports.Starred, First: e.First, Last: e.Last, Note: e.Note})
	}
	return excerpts, err
}

func elanArchive(w io.Writer, info exports.Info) (add func(*pipeline.Result, []exports.Excerpt) error, end func() error) {
	archive, files := zip.NewWriter(w), 0
	return func(r *pipeline.Result, excerpts []exports.Excerpt) error {
		files++
		name := fmt.Sprintf("%03d-%s.eaf", files, fileName(r.Conversation.Name, "conversation"))
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			_, err = exports.WriteELAN(part, info, r, excerpts)
		}
		return err
	}, archive.Close
}
