package transcript

import (
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
)

var (
	// A file with one of these extensions that cannot even be opened is a bad transcript, not something else.
	transcriptExtensions = wordSet(".csv .tsv .tab .txt .xlsx .xlsm .vtt .srt .docx .json .jsonl .ndjson .eaf .cha .textgrid .npz")
	// These can be nothing but transcripts.
	sureExtensions  = wordSet(".vtt .srt .eaf .cha .textgrid")
	tableExtensions = wordSet(".csv .tsv .tab")

	// JSON under a comment or a code fence is refused, but as JSON, which names the cause.
	jsonStart   = regexp.MustCompile("^((//|/\\*|#|```).*\\s+)*" + `(\{\s*["'}]|\[\s*[\[{\]"]|[\[{]$)`)
	markupStart = regexp.MustCompile(`(?i)^<(\?xml|!doctype|!--|annotation_document)`)
)

func (b *builder) extension() string { return strings.ToLower(path.Ext(b.file.Path)) }

// read recognises a file's format by its content, and reads it.
func (b *builder) read(src *io.SectionReader) error {
	err := b.readAny(src)
	other, isOther := errors.AsType[notTranscript](err)
	switch {
	case err == nil:
		return b.finish()
	case isOther && sureExtensions[b.extension()]:
		return other.error
	case b.file.Format == "" && !transcriptExtensions[b.extension()]:
		return notTranscript{err}
	}
	return err
}

func (b *builder) readAny(src *io.SectionReader) error {
	if unzip.Is(src) {
		return b.readArchive(src)
	}
	if err := table.Unsupported(src); err != nil {
		return err
	}
	text, err := charset.Detect(src, b.opt.Encoding)
	if err != nil {
		return err
	}
	if text.Guessed {
		b.findings.add(guessedEncoding, 1, at(text.Encoding))
	}
	return b.readText(text)
}

func (b *builder) readArchive(src *io.SectionReader) error {
	archive, err := unzip.Open(src)
	switch {
	case err != nil:
		return err
	case table.IsWorkbook(archive):
		b.setFormat("xlsx")
		tables, err := table.OpenWorkbook(archive, b.opt.forTable())
		if err != nil {
			return err
		}
		return b.readTables(tables)
	case b.inFolder && ours.IsWordExport(archive):
		return notTranscript{errors.New("it holds results of mechtrace")}
	case wordPart(archive) != "":
		return b.readWord(archive)
	case archive.Has("observations.npy") || archive.Has("X.npy"):
		return b.readArrays(archive)
	case b.extension() == ".npz":
		return notTranscript{errors.New(`it has no array named "observations" or "X"; save it in one of the Mech4Mech layouts`)}
	}
	return errors.New("it is an archive, but not .xlsx, .docx or .npz; unpack it, or save it in one of those formats")
}

// setFormat keeps the outermost format: a Word document's text may be read as cues or as a table.
func (b *builder) setFormat(format string) {
	if b.file.Format == "" {
		b.file.Format = format
	}
}

func (b *builder) readText(text *charset.Text) error {
	head, err := text.Head(64 << 10)
	if err != nil {
		return err
	}
	switch head = table.Trim(head); {
	case jsonStart.MatchString(head):
		return b.readJSON(text)
	case markupStart.MatchString(head) && strings.Contains(head, "<ANNOTATION_DOCUMENT"):
		return b.readELAN(text)
	case textGridStart.MatchString(head):
		return b.readTextGrid(text)
	case isCHAT(head):
		return b.readCHAT(text)
	case strings.HasPrefix(head, "WEBVTT"):
		return b.readCues(text, "vtt")
	case startsWithCues(head):
		return b.readCues(text, "srt")
	case isTeamsPane(head):
		return b.readTeamsPane(text)
	}
	if err := refuseUnknownFormat(head); err != nil {
		return err
	}
	return b.readTableOrLines(text)
}

// readTableOrLines decides between the two formats that have no mark of their own. A clear header makes a table;
// failing that, speakers' names make lines; and failing that, the extension chooses the error.
func (b *builder) readTableOrLines(text *charset.Text) error {
	t, tableErr := table.OpenText(text, b.opt.forTable())
	readTable := func() error {
		if tableErr != nil {
			return tableErr
		}
		b.setFormat(t.Format)
		return b.readTables([]*table.Table{t})
	}
	if errors.Is(tableErr, table.ErrEmpty) || tableErr == nil && t.Match == table.Yes && !isSpeech(t.Header[0]) {
		return readTable()
	}
	claimsTable := tableExtensions[b.extension()]
	if tableErr == nil && len(t.Header) > 1 && b.opt.TextColumn != "" && claimsTable {
		return readTable()
	}
	style, err := b.surveyLines(text, !claimsTable)
	switch {
	case err != nil && claimsTable:
		return readTable()
	case err != nil:
		return err
	case style.isData() && !claimsTable:
		return notTranscript{errStructured}
	case style.isTranscript() && (!claimsTable || style.headed || style.alone != nil && (tableErr != nil || t.Match == table.No) || style.named*2 > style.lines):
		return b.readLines(text, style)
	case claimsTable || tableErr == nil && t.Match != table.No && len(t.Header) > 1:
		return readTable()
	case b.opt.NoSpeakers || style.timed*2 > style.lines:
		style.nameless = true
		return b.readLines(text, style)
	}
	return notTranscript{errors.New(`it names no speakers; begin each turn with "Name:", give a table a header with speaker ` +
		"and text columns, or give Options.NoSpeakers to read it all as one person's")}
}

func isSpeech(line string) bool {
	name, text := cutName(line)
	return text != "" && gradeName(name) == likelyName
}
