package ours

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

const (
	// Author is that of every export. Word and ELAN keep it when they save the file.
	Author = "mechtrace"
	// Untouched is a comment in every export. They drop it, so a file that has it holds none of the user's work.
	Untouched = "as exported by mechtrace"
	// ELANFolder is where a folder of results has its ELAN files.
	ELANFolder = "eaf"
)

// The linguistic types of an exported ELAN file.
const (
	ELANTalk    = "talk of a " // and the role
	ELANCodes   = "codes of "  // and the dimension
	ELANRemark  = "remark"     // the model's codes, and which times are estimated
	ELANExcerpt = "excerpt"
)

// The properties in its header.
const (
	ELANName      = "mechtrace conversation"
	ELANAttribute = "mechtrace attribute " // and its name
	// ELANPlaced lists an ELANPlacement for each turn whose times are not the transcript's.
	ELANPlaced = "mechtrace placed times"
	// ELANPlacement is the start and end in the file and then in the transcript, in milliseconds, with -1 for none.
	ELANPlacement = "%d,%d=%d,%d"
)

// The names in an exported REFI-QDA project.
const (
	ModelCoder   = "mechtrace model"
	UnnamedCoder = "Unnamed coder"
	HumanCoder   = " (a coder)" // follows the name of a person who is called as the model is
	ModelCodes   = " (model)"   // follows a dimension's name
	ExcerptCodes = "Excerpts"
	ProjectRole  = "%s is a %s." // a line of a source's description
)

// IsPage recognises a page that mechtrace wrote by how it starts.
func IsPage(head []byte) bool {
	return bytes.Contains(head[:min(len(head), 200)], []byte(`<meta http-equiv="Content-Security-Policy" content="default-src `))
}

// IsWordExport reports whether a document began as an export, edited since or not.
func IsWordExport(document *unzip.Archive) (found bool) {
	const part = "docProps/core.xml"
	return document.Has(part) && document.Scan(part, func(s *xmlscan.Scanner) error {
		found = found || s.Is(xmlscan.Start, "creator") && string(s.AppendContent(nil, len(Author))) == Author
		return nil
	}) == nil && found
}

// IsELANResult reports whether a file began as an export and still lies where it was written, in a folder of results.
func IsELANResult(path string) bool {
	folder := filepath.Dir(path)
	if filepath.Base(folder) != ELANFolder {
		return false
	}
	if _, err := os.Stat(filepath.Join(folder, "..", Turns)); err != nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	s := xmlscan.New(io.LimitReader(file, 64<<10))
	for s.Next() && s.Kind != xmlscan.Start {
	}
	return s.Is(xmlscan.Start, "ANNOTATION_DOCUMENT") && s.Attr("AUTHOR") == Author
}

func isUntouchedArchive(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	return archive.Comment == Untouched
}

func isUntouchedXML(head []byte) bool {
	return bytes.Contains(head[:min(len(head), 200)], []byte("<!--"+Untouched+"-->"))
}
