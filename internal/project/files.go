package project

import (
	"cmp"
	"io"
	"maps"
	"strconv"
	"strings"
	"unicode"
)

// A File is one that a user gave, with the options for reading it.
type File struct {
	Name   string // for showing, never a path
	Data   []byte
	Fields Fields
}

// Fields are options by name. Those of reading are named after analyze's flags, and are stored with the file.
type Fields map[string]string

// Flag reads a field that is true or false, and leaves value alone if there is none.
func (f Fields) Flag(name string, value *bool) (err error) {
	if f[name] != "" {
		if *value, err = strconv.ParseBool(f[name]); err != nil {
			return Invalid.Errorf("%s must be true or false", name)
		}
	}
	return nil
}

// own returns the file with fields that may be changed without changing the caller's.
func (f File) own() File {
	fields := Fields{}
	maps.Copy(fields, f.Fields)
	return File{f.Name, f.Data, fields}
}

// A Download is a file for a user to save. Any part of its name that is a user's has been through fileName.
type Download struct {
	Name, MediaType string
	Write           func(io.Writer) error
}

func downloadOf(name, mediaType string, data []byte) Download {
	return Download{name, mediaType, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// fileName makes of a user's name one that is safe in any folder and any shell.
func fileName(name, fallback string) string {
	const mostRunes = 80
	parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	runes := []rune(strings.Join(parts, "-"))
	return cmp.Or(string(runes[:min(len(runes), mostRunes)]), fallback)
}
