// Package qda reads a REFI-QDA project, which NVivo, MAXQDA, ATLAS.ti and QualCoder export: each source that is a
// transcript, with each coder's codings as its labels.
package qda

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	lineEnd = regexp.MustCompile(`\r\r\n|\r\n|\r|\n`) // as charset counts them
	ownLead = regexp.MustCompile(`^(\d+) (?:\[([\d:]+)\] )?(.+?): `)
)

// Is reports whether an archive is a project.
func Is(archive *unzip.Archive) bool { return archive.WithExtension(".qde") != "" }

type project struct {
	*input.Collector
	archive  *unzip.Archive
	readText func(*input.Collector, *charset.Text) error
	byGUID   map[string]*xmlscan.Node
	classes  map[*xmlscan.Node]class
	own      bool // mechtrace laid out its texts, though another program may have saved it since
}

// Read takes the function that reads a source's text.
func Read(in *input.Collector, archive *unzip.Archive, readText func(*input.Collector, *charset.Text) error) error {
	in.Unit = "line"
	var root *xmlscan.Node
	err := cmp.Or(archive.CheckSize(), archive.Scan(archive.WithExtension(".qde"), func(s *xmlscan.Scanner) (err error) {
		root, err = s.Tree()
		return err
	}))
	if err != nil || root == nil {
		return cmp.Or(err, errors.New("its project file is empty; export it again"))
	}
	p := &project{Collector: in, archive: archive, readText: readText, byGUID: map[string]*xmlscan.Node{}, classes: map[*xmlscan.Node]class{}}
	for n := range root.All("User", "Code", "Variable", "SyncPoint") {
		p.byGUID[guid(n.Attr("guid"))], p.own = n, p.own || n.Name == "User" && n.Attr("name") == ours.ModelCoder
	}
	p.own = p.own || root.First("Project").Attr("origin") == ours.Author
	in.Export = p.own
	for source := range root.First("Sources").All("TextSource", "Transcript", "Representation") {
		if err := p.readSource(source); err != nil {
			return fmt.Errorf("source %s: %w", in.Quote(nameOf(source)), err)
		}
	}
	if in.Count == 0 {
		return errors.New(`none of its sources is a transcript; begin each turn with "Name:", and export the project with its sources`)
	}
	return nil
}

func guid(spelt string) string { return strings.ToLower(strings.Trim(spelt, "{}")) }

// find returns the element that has a GUID, or an empty one.
func (p *project) find(id string) *xmlscan.Node { return cmp.Or(p.byGUID[guid(id)], new(xmlscan.Node)) }

// nameOf takes that of the recording or the PDF for its text's.
func nameOf(source *xmlscan.Node) string {
	return cmp.Or(source.Parent.Attr("name"), source.Attr("name"))
}

func (p *project) readSource(source *xmlscan.Node) error {
	text := source.First("PlainTextContent").Content()
	if file, ok := strings.CutPrefix(source.Attr("plainTextPath"), "internal://"); ok && text == "" {
		data, err := p.archive.ReadAll(path.Join("sources", file))
		if err != nil {
			return err
		}
		text = strings.TrimPrefix(string(data), "\ufeff")
	}
	said, err := p.rowsOf(text, source)
	if _, isOther := errors.AsType[input.NotTranscript](err); isOther || err == nil && said == nil {
		p.Findings.Add(concern.OtherSources, 1, concern.At(p.Quote(nameOf(source))))
		return nil
	} else if err != nil {
		return err
	}
	p.label(source, said, spans(text, said))
	p.StartSheet("")
	part := p.TurnTo(nameOf(source))
	for value := range cmp.Or(recording(source), source).All("VariableValue") {
		name := p.find(value.First("VariableRef").Attr("targetGUID")).Attr("name")
		part.Attributes = rows.WithAttribute(part.Attributes, wording.CleanName(name), wording.Clean(value.Content()))
	}
	for i := range said {
		if err := p.Add(&said[i]); err != nil {
			return err
		}
	}
	return nil
}

// recording returns the source that a text belongs to, or nil if it is one itself.
func recording(source *xmlscan.Node) *xmlscan.Node {
	if source.Name == "TextSource" {
		return nil
	}
	return source.Parent
}

// rowsOf returns no rows for a text that names no speakers.
func (p *project) rowsOf(text string, source *xmlscan.Node) (said []rows.Row, err error) {
	if p.own && strings.HasPrefix(text, "1 ") && ownLead.MatchString(text) {
		return ownRows(text, source.First("Description").Content()), nil
	}
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	inner := p.Within()
	if err := p.readText(inner, charset.UTF8([]byte(text))); err != nil {
		return nil, err
	}
	file, found := inner.Finish()
	if file.Nameless && !p.Opt.NoSpeakers {
		return nil, nil
	}
	p.Findings.Include(p.Quote(nameOf(source)), found)
	for _, part := range file.Parts {
		said = append(said, part.Rows...)
	}
	slices.SortStableFunc(said, func(a, b rows.Row) int { return a.First - b.First })
	return said, nil
}

// ownRows reads the numbered turns of an export, whose names and texts may look like anything. Its description gives the roles.
func ownRows(text, description string) (said []rows.Row) {
	cast := lineEnd.Split(description, -1)
	for i, line := range lineEnd.Split(text, -1) {
		m := ownLead.FindStringSubmatch(line)
		if m == nil || m[1] != strconv.Itoa(len(said)+1) {
			if last := &said[len(said)-1]; line != "" {
				last.Text, last.Last = last.Text+"\n"+line, i+1
			}
			continue
		}
		r := rows.Row{First: i + 1, Speaker: m[3], Start: clock.Offset(m[2]), Text: line[len(m[0]):]}
		for _, role := range []roles.Role{roles.Student, roles.Teacher} {
			if slices.Contains(cast, fmt.Sprintf(ours.ProjectRole, r.Speaker, role)) {
				r.Role = role
			}
		}
		said = append(said, r)
	}
	return said
}

// A span counts characters or milliseconds, and leaves out its end.
type span struct{ start, end int }

// spans gives the characters of each row's lines.
func spans(text string, said []rows.Row) (all []span) {
	var lines []span
	at, from := 0, 0
	for _, end := range append(lineEnd.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		length := utf8.RuneCountInString(text[from:end[0]])
		lines, at, from = append(lines, span{at, at + length}), at+length+end[1]-end[0], end[1]
	}
	for _, r := range said {
		all = append(all, span{lines[min(r.First, len(lines))-1].start, lines[min(max(r.First, r.Last), len(lines))-1].end})
	}
	return all
}
