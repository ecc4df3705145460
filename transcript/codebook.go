package transcript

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

const (
	maxClasses      = 64 // the bits of Turn.Codes
	maxSettingsFile = 16 << 20
	anyCode         = "*"
)

// Codebook maps the cells of a label column to ordered classes. Class 0 means no evidence.
type Codebook struct {
	Column  string  `json:"column,omitempty"` // the label column's header; empty means the usual ones
	Classes []Class `json:"classes"`
}

// Class is matched by its name or any of its codes. The code "" takes empty cells, which are otherwise
// unlabelled, and "*" takes whatever no class matches, which is otherwise an error.
type Class struct {
	Name        string   `json:"name"`
	Codes       []string `json:"codes"`
	Description string   `json:"description,omitempty"`
}

// Russ returns the eight levels of mechanistic reasoning of Russ, Scherr, Hammer and Mikeska.
func Russ() *Codebook {
	return &Codebook{Classes: []Class{
		{"No evidence", []string{"0"}, "Shows none of the other kinds of reasoning."},
		{"Target phenomena", []string{"1"}, "Names the event or result that needs explaining or producing."},
		{"Set-up conditions", []string{"2"}, "Describes how things must be arranged at the start for the process to run."},
		{"Entities", []string{"3"}, "Picks out the objects that have a role in causing the result."},
		{"Activities", []string{"4"}, "Tells how those objects act or interact."},
		{"Properties", []string{"5"}, "Points to a feature or condition of an object that matters to the process."},
		{"Organization", []string{"6"}, "Says where the objects are, or how they are arranged relative to one another."},
		{"Chaining", []string{"7"}, "Uses one stage of the process to infer the stage after it or before it."},
	}}
}

// LoadCodebook returns Russ for "russ", and otherwise reads the JSON file at that path.
func LoadCodebook(nameOrPath string) (*Codebook, error) {
	if strings.EqualFold(nameOrPath, "russ") {
		return Russ(), nil
	}
	data, err := readSettings(nameOrPath)
	if err != nil {
		return nil, fmt.Errorf("codebook %s: %w; Options.Codebook takes russ or a JSON file", nameOrPath, err)
	}
	c, err := ParseCodebook(data)
	if err != nil {
		return nil, fmt.Errorf("codebook %s: %w", nameOrPath, err)
	}
	return c, nil
}

// ParseCodebook reads and validates a codebook in JSON. Codes may be written as numbers.
func ParseCodebook(data []byte) (*Codebook, error) {
	const example = `{"classes": [{"name": "No evidence", "codes": ["0"]}, {"name": "Evidence", "codes": ["1"]}]}`
	var written struct {
		Column, Name, Description string
		Classes                   []struct {
			Name, Description string
			Codes             []any
		}
	}
	if err := decodeSettings(data, &written); err != nil {
		return nil, fmt.Errorf("%w; a codebook looks like %s", err, example)
	}
	c := &Codebook{Column: written.Column}
	for _, w := range written.Classes {
		class := Class{Name: w.Name, Codes: []string{}, Description: w.Description}
		for _, code := range w.Codes {
			switch code.(type) {
			case string, json.Number, bool:
				class.Codes = append(class.Codes, fmt.Sprint(code))
			default:
				return nil, fmt.Errorf(`class %q has a code that is neither text nor a number; write "" for an empty cell`, w.Name)
			}
		}
		c.Classes = append(c.Classes, class)
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// Names returns the classes' names in order.
func (c *Codebook) Names() []string {
	names := make([]string, len(c.Classes))
	for i, class := range c.Classes {
		names[i] = class.Name
	}
	return names
}

// Validate checks that there are 2 to 64 named classes, and that no cell could match two of them.
func (c *Codebook) Validate() error {
	_, err := c.index()
	return err
}

// index maps each name and code, by its codeKey, to its class.
func (c *Codebook) index() (map[string]int, error) {
	if n := len(c.Classes); n < 2 || n > maxClasses {
		return nil, fmt.Errorf("it needs 2 to %d classes, the first meaning no evidence, and has %d", maxClasses, n)
	}
	index := map[string]int{}
	for i, class := range c.Classes {
		if table.Trim(class.Name) == "" {
			return nil, fmt.Errorf(`class %d has no "name"; give it one`, i)
		}
		for _, code := range append([]string{class.Name}, class.Codes...) {
			if other, taken := index[codeKey(code)]; taken && other != i {
				return nil, fmt.Errorf("%q matches both %q and %q; give it to one class", code, c.Classes[other].Name, class.Name)
			}
			index[codeKey(code)] = i
		}
	}
	return index, nil
}

// readSettings reads a small file. Its errors leave out the path.
func readSettings(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSettingsFile+1))
	if len(data) > maxSettingsFile {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxSettingsFile>>20)
	}
	return data, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// decodeSettings decodes JSON as an editor saves it, and refuses a misspelt key.
func decodeSettings(data []byte, into any) error {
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
		return explainJSON(err, func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte{'\n'}) })
	}
	if _, err := d.Token(); err != io.EOF {
		return errors.New("there is more text after the JSON ends")
	}
	return nil
}

// explainJSON rewords an error of encoding/json for people who do not program.
func explainJSON(err error, lineAt func(offset int64) int) error {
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
