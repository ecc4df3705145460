package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
)

// Codebook maps the cells of label columns to classes. Make one with NewCodebook, NewPlainCodebook or ParseCodebook.
type Codebook struct {
	Dimensions []Dimension
	// Plain says that it was written as one list of classes: a ladder for students' rows, under which
	// teachers' labels are kept too, for the models that ignore roles.
	Plain bool
}

// NewPlainCodebook returns a codebook of one ladder. An empty column means the usual headers.
func NewPlainCodebook(column string, classes ...Class) *Codebook {
	return &Codebook{[]Dimension{{Name: "label", Column: column, Kind: Ladder, Role: Student, Classes: classes}}, true}
}

// storedCodebook is a codebook in models, workspaces and the API.
type storedCodebook struct {
	Column     string      `json:"column,omitempty"`
	Classes    []Class     `json:"classes"`
	Dimensions []Dimension `json:"dimensions,omitempty"`
}

// MarshalJSON writes what ParseCodebook reads.
func (c Codebook) MarshalJSON() ([]byte, error) {
	if c.Plain {
		return json.Marshal(storedCodebook{Column: c.Dimensions[0].Column, Classes: c.Classes()})
	}
	return json.Marshal(storedCodebook{Classes: c.Classes(), Dimensions: c.Dimensions})
}

// UnmarshalJSON reads what MarshalJSON wrote. For what a person wrote, use ParseCodebook.
func (c *Codebook) UnmarshalJSON(data []byte) error {
	var stored storedCodebook
	err := json.Unmarshal(data, &stored)
	if *c = (Codebook{Dimensions: stored.Dimensions}); len(c.Dimensions) == 0 {
		*c = *NewPlainCodebook(stored.Column, stored.Classes...)
	}
	return err
}

// Russ returns the eight levels of mechanistic reasoning of Russ, Scherr, Hammer and Mikeska.
func Russ() *Codebook {
	return NewPlainCodebook("", []Class{
		{Name: "No evidence", Codes: []string{"0"}, Description: "Shows none of the other kinds of reasoning."},
		{Name: "Target phenomena", Codes: []string{"1"}, Description: "Names the event or result that needs explaining or producing."},
		{Name: "Set-up conditions", Codes: []string{"2"}, Description: "Describes how things must be arranged at the start for the process to run."},
		{Name: "Entities", Codes: []string{"3"}, Description: "Picks out the objects that have a role in causing the result."},
		{Name: "Activities", Codes: []string{"4"}, Description: "Tells how those objects act or interact."},
		{Name: "Properties", Codes: []string{"5"}, Description: "Points to a feature or condition of an object that matters to the process."},
		{Name: "Organization", Codes: []string{"6"}, Description: "Says where the objects are, or how they are arranged relative to one another."},
		{Name: "Chaining", Codes: []string{"7"}, Description: "Uses one stage of the process to infer the stage after it or before it."},
	}...)
}

// LoadCodebook returns Russ for "russ", and otherwise reads the JSON file at that path.
func LoadCodebook(nameOrPath string) (*Codebook, error) {
	if strings.EqualFold(nameOrPath, "russ") {
		return Russ(), nil
	}
	data, err := settings.Read(nameOrPath)
	if err != nil {
		return nil, setting.Errorf("codebook %s: %w; %v takes russ or a JSON file", nameOrPath, err, setting.Codebook)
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
		Classes                   writtenClasses
		Dimensions                []struct {
			Name, Column, Description, Kind, Role string
			Classes                               writtenClasses
		}
	}
	if err := settings.Decode(data, &written); err != nil {
		return nil, fmt.Errorf("%w; a codebook looks like %s", err, example)
	}
	classes, err := written.Classes.read()
	if err != nil {
		return nil, err
	}
	var dimensions []Dimension
	for _, w := range written.Dimensions {
		d := Dimension{Name: w.Name, Column: w.Column, Kind: Kind(strings.ToLower(w.Kind)), Role: Role(strings.ToLower(w.Role))}
		if d.Classes, err = w.Classes.read(); err != nil {
			return nil, fmt.Errorf("dimension %q: %w", w.Name, err)
		}
		dimensions = append(dimensions, d)
	}
	c := NewPlainCodebook(written.Column, classes...)
	if dimensions != nil {
		if c, err = NewCodebook(dimensions...); err != nil {
			return nil, err
		}
		if written.Column != "" || classes != nil && !slices.Equal(coding.Names(classes), c.Names()) {
			return nil, errors.New(`with "dimensions", the column and the classes belong inside each of them`)
		}
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

type writtenClasses []struct {
	Name, Description string
	Codes             []any
	Examples          []string
	Reasoning         bool
}

func (written writtenClasses) read() (classes []Class, err error) {
	for _, w := range written {
		class := Class{Name: w.Name, Codes: []string{}, Description: w.Description, Examples: w.Examples, Reasoning: w.Reasoning}
		for _, code := range w.Codes {
			switch code.(type) {
			case string, json.Number, bool:
				class.Codes = append(class.Codes, fmt.Sprint(code))
			default:
				return nil, fmt.Errorf(`class %q has a code that is neither text nor a number; write "" for an empty cell`, w.Name)
			}
		}
		classes = append(classes, class)
	}
	return classes, nil
}

// Names returns the classes' names in order.
func (c *Codebook) Names() []string { return coding.Names(c.Classes()) }

// Validate checks that each dimension has 2 to 64 named classes, and that no cell could match two of them.
func (c *Codebook) Validate() error {
	if !c.Plain || len(c.Dimensions) != 1 {
		return c.validateDimensions()
	}
	_, err := coding.IndexClasses(c.Classes())
	if err == nil && slices.ContainsFunc(c.Classes(), func(class Class) bool { return class.Reasoning }) {
		return errors.New(`"reasoning" belongs to the classes of a nominal dimension; put them in "dimensions"`)
	}
	return err
}

// Strengths returns each of the Classes' Strength, or its number if it has none. It is nil if none has one.
func (c *Codebook) Strengths() (strengths []float64) {
	if !slices.ContainsFunc(c.Classes(), func(class Class) bool { return class.Strength != 0 }) {
		return nil
	}
	for number, class := range c.Classes() {
		strengths = append(strengths, cmp.Or(class.Strength, float64(number)))
	}
	return strengths
}
