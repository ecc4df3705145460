package analyze

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/exports"
	"github.com/mechtrace/mechtrace/pipeline"
)

const (
	wordName    = "excerpts.docx"
	projectName = "project.qdpx"
	elanNames   = ours.ELANFolder + "/[0-9][0-9][0-9]*-*.eaf"
)

// formats is the value of --export.
type formats []string

func (f *formats) String() string { return strings.Join(*f, ",") }
func (f *formats) Type() string   { return "docx|qdpx|eaf" }

func (f *formats) Set(value string) error {
	for format := range strings.SplitSeq(value, ",") {
		if choices := strings.Split(f.Type(), "|"); !slices.Contains(choices, format) {
			return fmt.Errorf("choose from %s", strings.Join(choices, ", "))
		}
		*f = append(*f, format)
	}
	return nil
}

func (f formats) has(format string) bool { return slices.Contains(f, format) }

// exportNames lists what the exports may replace. The ELAN files' names are not known yet, so it has all of their form.
func (c *command) exportNames() (names []string) {
	if c.export.has("docx") {
		names = append(names, wordName)
	}
	if c.export.has("qdpx") {
		names = append(names, projectName)
	}
	if c.export.has("eaf") {
		earlier, _ := fs.Glob(os.DirFS(c.out), elanNames)
		names = append(names, earlier...)
	}
	return append(names, filepath.Join(ours.ELANFolder, "any")) // to clear away a killed run's
}

// exporter writes the files of --export. Word gets the best excerpts of the corpus, and the others all of them.
type exporter struct {
	*results
	info    exports.Info
	coders  exports.CoderNumbers // nil unless names are replaced
	project *exports.Project

	moments, episodes  []candidate // at most twice --top of each
	estimated, untimed int         // turns, and the conversations that have them
}

// A candidate is an excerpt that may prove to be among the best.
type candidate struct {
	exports.Excerpt
	result *pipeline.Result
	short  bool // than the window, so it reaches high scores by chance
	score  float64
}

func (r *results) startExports() error {
	r.exporter = &exporter{results: r, info: exports.Info{Labels: r.labels, Model: r.codebook, Notice: r.notice}}
	if r.anonymized {
		r.exporter.coders = exports.CoderNumbers{}
	}
	if _, err := os.Stat(filepath.Join(r.out, ours.ELANFolder)); err != nil {
		r.folders = slices.Insert(r.folders, 0, filepath.Join(r.out, ours.ELANFolder))
	}
	if r.export.has("qdpx") {
		file, err := r.create(projectName)
		if err != nil {
			return err
		}
		r.exporter.project = exports.NewProject(file, r.exporter.info)
	}
	return nil
}

func (e *exporter) add(result *pipeline.Result) error {
	if e.export == nil {
		return nil
	}
	excerpts := e.findExcerpts(result)
	if e.coders != nil {
		result = e.coders.Hide(result)
	}
	if e.project != nil {
		if err := e.project.Add(result, excerpts); err != nil {
			return err
		}
	}
	if !e.export.has("eaf") {
		return nil
	}
	name := fmt.Sprintf("%03d-%s.eaf", e.conversations, safeFileName(result.Conversation.Name))
	return e.write(filepath.Join(ours.ELANFolder, name), func(w io.Writer) error {
		estimated, err := exports.WriteELAN(w, e.info, result, excerpts)
		e.estimated, e.untimed = e.estimated+estimated, e.untimed+min(estimated, 1)
		return err
	})
}

// findExcerpts numbers a conversation's moments and episodes as the tables do, and keeps the best for Word.
func (e *exporter) findExcerpts(result *pipeline.Result) (excerpts []exports.Excerpt) {
	talk := &pipeline.Result{Conversation: result.Conversation}
	talk.Conversation.Vectors = nil
	keep := func(best *[]candidate, c candidate) {
		excerpts = append(excerpts, c.Excerpt)
		if *best = append(*best, c); len(*best)/2 >= e.top {
			*best = e.bestOf(*best)
		}
	}
	for i, m := range result.Moments(e.window, e.top) {
		keep(&e.moments, candidate{exports.OfMoment(i+1, m), talk, m.Last-m.First+1 < e.window, m.Score})
	}
	for i, episode := range result.Episodes() {
		keep(&e.episodes, candidate{exports.OfEpisode(i+1, episode), talk, false, episode.Reasoning})
	}
	return excerpts
}

func (e *exporter) bestOf(all []candidate) []candidate {
	slices.SortStableFunc(all, func(a, b candidate) int {
		switch {
		case a.short == b.short:
			return cmp.Compare(b.score, a.score)
		case a.short:
			return 1
		}
		return -1
	})
	return slices.Delete(all, min(len(all), e.top), len(all))
}

func (e *exporter) finish() error {
	if e.estimated > 0 {
		e.console.Warn(fmt.Sprintf(`ELAN needs times, and %d turns of %d conversations have none, or none that keeps their order; in %s they are placed `+
			`by their length and marked "estimated", so they will not match a recording`, e.estimated, e.untimed, filepath.Join(e.out, ours.ELANFolder)))
	}
	if e.project != nil {
		if err := e.project.Close(); err != nil {
			return err
		}
	}
	if e.export.has("docx") {
		return e.write(wordName, e.writeWord)
	}
	return nil
}

func (e *exporter) writeWord(w io.Writer) error {
	document := exports.NewWord(w, e.info)
	for _, c := range slices.Concat(e.bestOf(e.moments), e.bestOf(e.episodes)) {
		c.Title += " of " + c.result.Conversation.Name
		if err := document.Add(c.result, []exports.Excerpt{c.Excerpt}); err != nil {
			return err
		}
	}
	return document.Close()
}
