// Package settings reads the small files that go with transcripts.
package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
)

const maxSettingsFile = 16 << 20

// Read reads a small file. Its errors leave out the path.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, WithoutPath(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSettingsFile+1))
	if len(data) > maxSettingsFile {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxSettingsFile>>20)
	}
	return data, WithoutPath(err)
}

func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Decode decodes JSON as an editor saves it, and refuses a misspelt key.
func Decode(data []byte, into any) error {
	text, err := charset.Detect(table.Bytes(data), "")
	if err != nil {
		return err
	}
	if data, err = io.ReadAll(text.Reader()); err != nil {
		return err
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	d.DisallowUnknownFields()
	if err := d.Decode(into); err != nil {
		return ExplainJSON(err, func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte{'\n'}) })
	}
	if _, err := d.Token(); err != io.EOF {
		return errors.New("there is more text after the JSON ends")
	}
	return nil
}

// ExplainJSON rewords an error of encoding/json for people who do not program.
func ExplainJSON(err error, lineAt func(offset int64) int) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON (%w)", lineAt(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d has a JSON %s where none belongs", lineAt(wrong.Offset), wrong.Value)
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errors.New("its JSON is cut short")
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}
