package project

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/output/exports"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
)

// An Order asks for one of [output.Downloads]: of one conversation, or with 0 of all that are studied.
type Order struct {
	File         string
	Conversation int64
	Ranking
	Moment  int    // which a figure shows, from 1
	Excel   bool   // marks a table as UTF-8
	Cluster string // as for Findings
}

// Export returns a file of results, which are worked out as it is written.
func (p *Project) Export(ctx context.Context, order Order) (Download, error) {
	o, single := output.Download(order.File), order.Conversation != 0
	if o == nil {
		return Download{}, NotFound.Errorf("the exports are %s", strings.Join(output.Downloads(), ", "))
	} else if o.OfOne && !single {
		return Download{}, Invalid.Errorf("a figure shows one conversation; give its id as conversation")
	}
	name := strings.Replace(order.File, "figure", fmt.Sprint("moment-", order.Moment), 1)
	entries, err := p.store.List()
	if single {
		entries = make([]workspace.Entry, 1)
		if entries[0], err = p.store.Entry(order.Conversation); o.Reads == output.Agreement {
			err = nil // It reads no one conversation.
		}
		name = fileName(entries[0].Name, "conversation") + "-" + name
	} else {
		entries = studied(entries)
	}
	return Download{name, o.ContentType(), func(w io.Writer) error { return p.active.Load().export(ctx, w, o, order, entries) }}, err
}

func (m *runner) export(ctx context.Context, w io.Writer, o *output.Output, order Order, entries []workspace.Entry) (err error) {
	options, err := m.outputOptions(order.Ranking)
	if err != nil {
		return err
	}
	options.Moment, options.Excel = order.Moment, order.Excel
	if own := m.model.Codebook(); order.Code != nil {
		if codes := tables.MatchCodes(own, own); *order.Code >= 0 && *order.Code < len(codes) { // item refuses any other
			options.Code = codes[*order.Code].Code
		}
	}
	if order.Cluster != "" && o.Reads != output.Signals && o != output.Report {
		order.Cluster = "" // It has no findings.
	}
	options.HideCoders = slices.ContainsFunc(entries, func(e workspace.Entry) bool { return e.Reading.Anonymized })
	switch {
	case o == output.Turns:
		options.OwnColumns, err = m.ownColumns(entries)
	case o.Reads == output.Agreement:
		var obstacle string
		var records []*workspace.Record
		if options.Agreement, records, obstacle, err = m.project.agree(m.scheme.Codebook); obstacle != "" {
			err = Conflict.Errorf("%s", obstacle)
		} else if err == nil {
			options.Decisions, err = m.project.decisions(records)
		}
		entries = nil
	}
	drawn, sampleErr := m.sample()
	a := output.New(options)
	if err = cmp.Or(err, sampleErr); err == nil {
		err = a.Open(o, output.Stream(w))
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		item, err := m.item(ctx, e, o.Reads, order.Ranking)
		if err == nil && item.Result != nil {
			item.InSample = drawn.checks(e.ID)
			if err = a.Add(item); o.OfOne {
				err = unusable(err) // The conversation has no such moment.
			}
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return closeBy(a, drawn, order.Cluster)
}

func (m *runner) outputOptions(by Ranking) (output.Options, error) {
	person, err := m.project.whoIs()
	return output.Options{
		Model: m.model, ModelName: m.currentName(), Labels: m.scheme.Codebook, Window: by.Window, Top: by.Top, Release: m.project.config.Release,
		FileName: func(name string) string { return fileName(name, "conversation") }, Person: person,
	}, err
}

func (m *runner) ownColumns(entries []workspace.Entry) (names []string, err error) {
	for _, e := range entries {
		record, err := m.project.load(e.ID, m.scheme.Codebook)
		if err != nil {
			return nil, err
		}
		names = append(names, tables.OwnColumns(&record.Conversation)...)
	}
	return names, nil
}

// item loads as much of a conversation as an output reads. It has no Result if the output would pass over it.
func (m *runner) item(ctx context.Context, e workspace.Entry, reads output.Reads, by Ranking) (item output.Item, err error) {
	switch reads {
	case output.Conversation, output.Memos:
		return m.withoutModel(e.ID)
	case output.Signals:
		if item.Result, err = m.outline(ctx, e.ID); err != nil {
			err = fmt.Errorf("%q: %w", e.Name, err)
		}
		return item, err
	case output.Excerpts, output.OnlyStarred:
		starred, err := m.project.store.Excerpts(e.ID)
		if err != nil || starred == nil && reads == output.OnlyStarred {
			return item, err
		}
		for _, s := range starred {
			item.Starred = append(item.Starred, exports.Excerpt{Kind: exports.Starred, First: s.First, Last: s.Last, Note: s.Note})
		}
	}
	if item.Result, err = m.result(ctx, e.ID); err == nil {
		item.Result, err = by.apply(item.Result)
	}
	return item, err
}

// withoutModel gives the labels and memos, which must come out even if the model cannot run.
func (m *runner) withoutModel(id int64) (item output.Item, err error) {
	record, recordErr := m.project.load(id, m.scheme.Codebook)
	labels, err := m.project.store.Labels(id)
	if err = cmp.Or(recordErr, err); err != nil {
		return item, err
	}
	item.Result = &pipeline.Result{Conversation: record.Conversation}
	for _, l := range labels {
		item.Memos = append(item.Memos, tables.Memo{Turn: l.Turn, Dimension: l.Dimension, Codes: l.Codes, Coder: l.Coder, Text: l.Memo})
	}
	return item, nil
}
