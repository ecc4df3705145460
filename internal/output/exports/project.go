package exports

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Project is a REFI-QDA project, with a text source for each conversation.
type Project struct {
	archive
	info      Info
	codes     codeTree
	users     []user
	variables variables
	sources   []textSource
	notes     markup
	packer    *flate.Writer
}

type user struct{ guid, name string }

// A textSource waits for Close, since the schema puts the users and variables of all before the first.
type textSource struct {
	guid, name, cast string
	attributes       map[string]string
	selections       []byte // deflated XML
}

// created stands for every date, which QualCoder cannot do without. It is fixed, as an export tells nothing of when it was made.
const created = "2000-01-01T00:00:00Z"

// guid is the same for the same thing in every export, so that programs can merge two.
func guid(parts ...string) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(ours.Author+"\x00"+strings.Join(parts, "\x00")))
}

// NewProject starts a .qdpx file. Close ends it.
func NewProject(w io.Writer, info Info) *Project {
	p := &Project{archive: archive{zip: zip.NewWriter(w)}, info: info}
	p.packer, _ = flate.NewWriter(nil, flate.BestSpeed)
	p.codes.addCodebook(info.Labels, false)
	if info.Model != nil {
		p.codes.addCodebook(info.Model, true)
	}
	return p
}

func (p *Project) user(kind, name string) string {
	for _, u := range p.users {
		if u.name == name {
			return u.guid
		}
	}
	p.users = append(p.users, user{guid(kind, name).String(), name})
	return p.users[len(p.users)-1].guid
}

func (p *Project) model() string { return p.user("model", modelName) }

func (p *Project) coder(name string) string {
	if name == modelName {
		name += ours.HumanCoder
	}
	return p.user("coder", cmp.Or(name, ours.UnnamedCoder))
}

// A span counts Unicode code points from 0, and leaves out its end.
type span struct{ start, end int }

// layOut gives a conversation a paragraph for each turn, and says where each paragraph and each turn's own words are.
func layOut(c *transcript.Conversation) (text string, lines, words []span) {
	var out strings.Builder
	at := 0
	for t, turn := range c.Turns {
		lead := strconv.Itoa(t+1) + " "
		if time := clock(turn.Start); time != "" {
			lead += "[" + time + "] "
		}
		lead, talk := lead+plainText(c.Speakers[turn.Speaker])+": ", plainText(said(turn))
		start := at + utf8.RuneCountInString(lead)
		end := start + utf8.RuneCountInString(talk)
		lines, words, at = append(lines, span{at, end}), append(words, span{start, end}), end+1
		out.WriteString(lead + talk + "\n")
	}
	return out.String(), lines, words
}

// selections are those of one source. Their GUIDs count up from the source's, which packs far smaller than hashes do.
type selections struct {
	markup
	last uuid.UUID
}

func (s *selections) next() string {
	binary.BigEndian.PutUint32(s.last[12:], binary.BigEndian.Uint32(s.last[12:])+1)
	return s.last.String()
}

type selection struct {
	span
	name, user, description, note string
	codes                         []string
}

// add names the user on both the selection and its codings, since programs differ in which they read.
func (s *selections) add(one selection) {
	s.open("PlainTextSelection", "guid", s.next(), "name", one.name,
		"startPosition", strconv.Itoa(one.start), "endPosition", strconv.Itoa(one.end), "creatingUser", one.user, "creationDateTime", created)
	s.text("Description", one.description)
	for _, code := range one.codes {
		s.open("Coding", "guid", s.next(), "creatingUser", one.user, "creationDateTime", created)
		s.empty("CodeRef", "targetGUID", code)
		s.close("Coding")
	}
	if one.note != "" {
		s.empty("NoteRef", "targetGUID", one.note)
	}
	s.close("PlainTextSelection")
}

// Add writes a conversation, with each coder's codes, the model's, and its excerpts.
func (p *Project) Add(r *pipeline.Result, excerpts []Excerpt) error {
	c := &r.Conversation
	if err := checkExcerpts(c, excerpts); err != nil {
		return err
	}
	text, lines, words := layOut(c)
	id := guid("source", strconv.Itoa(len(p.sources)), c.Name, text)
	p.add("sources/"+id.String()+".txt", text)
	s := &selections{last: id}
	for t := range c.Turns {
		p.codeTurn(s, r, t, words[t])
	}
	for _, e := range excerpts {
		p.markExcerpt(s, c, e, span{lines[e.First].start, lines[e.Last].end})
	}
	var packed bytes.Buffer
	p.packer.Reset(&packed)
	p.packer.Write(s.Bytes())
	p.packer.Close()
	p.variables.learn(c)
	var cast []string
	for i, member := range c.Members {
		cast = append(cast, fmt.Sprintf(ours.ProjectRole, c.Speakers[i], member.Role))
	}
	p.sources = append(p.sources, textSource{id.String(), c.Name, strings.Join(cast, "\n"), c.Attributes, bytes.Clone(packed.Bytes())})
	return p.err
}

func (p *Project) codeTurn(s *selections, r *pipeline.Result, t int, words span) {
	name := "Turn " + strconv.Itoa(t+1)
	for _, a := range r.Conversation.Turns[t].Annotations {
		d := p.info.Labels.Dimensions[a.Dimension]
		one := selection{span: words, name: name, user: p.coder(a.Coder)}
		for _, class := range classesIn(d, a.Codes) {
			one.codes = append(one.codes, p.codes.ofClass(d, class, false))
		}
		s.add(one)
	}
	for _, code := range r.Codes {
		if code.Predicted[t] {
			d := p.info.Model.Dimensions[code.Dimension]
			s.add(selection{
				span: words, name: name, user: p.model(), codes: []string{p.codes.ofClass(d, d.Classes[code.Class], true)},
				description: fmt.Sprintf("Coded by the model, with a probability of %.2f.", code.Probability[t]),
			})
		}
	}
}

func (p *Project) markExcerpt(s *selections, c *transcript.Conversation, e Excerpt, lines span) {
	one := selection{span: lines, name: cmp.Or(e.Title, e.turns()), description: e.Note, codes: []string{p.codes.ofKind(e.Kind)}}
	if e.Kind != Starred {
		one.user = p.model()
	} else if one.user = p.coder(e.Coder); e.Note != "" { // a person's note is a memo too
		one.note = s.next()
		p.add("sources/"+one.note+".txt", plainText(e.Note))
		p.notes.empty("Note", "guid", one.note, "name", c.Name+", "+one.name, "plainTextPath", "internal://"+one.note+".txt",
			"creatingUser", one.user, "creationDateTime", created)
	}
	s.add(one)
}

// Close does not close the underlying writer.
func (p *Project) Close() error {
	var m markup
	out := p.part("project.qde")
	m.WriteString(xml.Header)
	m.open("Project", "xmlns", "urn:QDA-XML:project:1.0", "name", "mechtrace project", "origin", ours.Author, "creationDateTime", created)
	if p.users != nil {
		m.open("Users")
		for _, u := range p.users {
			m.empty("User", "guid", u.guid, "name", u.name)
		}
		m.close("Users")
	}
	p.codes.write(&m)
	p.variables.declare(&m)
	if p.sources != nil {
		m.open("Sources")
		for _, s := range p.sources {
			m.open("TextSource", "guid", s.guid, "name", s.name, "plainTextPath", "internal://"+s.guid+".txt", "creationDateTime", created)
			m.text("Description", s.cast)
			_, err := m.ReadFrom(flate.NewReader(bytes.NewReader(s.selections)))
			p.err = cmp.Or(p.err, err)
			p.variables.writeValues(&m, s.attributes)
			m.close("TextSource")
			p.write(out, m.take())
		}
		m.close("Sources")
	}
	if p.notes.Len() > 0 {
		m.open("Notes")
		m.Write(p.notes.Bytes())
		m.close("Notes")
	}
	if p.info.Model != nil {
		m.text("Description", strings.TrimSpace(fmt.Sprintf("Codings by %q are a model's predictions, not a person's. %s", modelName, p.info.Notice)))
	}
	m.close("Project")
	p.write(out, m.take())
	return p.close()
}
