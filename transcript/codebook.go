package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
)

// Codebook maps the cells of label columns to classes. Without Dimensions it is one ladder for students' rows.
type Codebook struct {
	Column string `json:"column,omitempty"` // the label column's header; empty means the usual ones
	// Classes are the values of Turn.Label, in order. Class 0 means no evidence, and every other is evidence of reasoning.
	Classes []Class `json:"classes"`
	// Dimensions, if there are any, decide Classes: make such a codebook with NewCodebook or ParseCodebook.
	Dimensions []Dimension `json:"dimensions,omitempty"`
}

// Russ returns the eight levels of mechanistic reasoning of Russ, Scherr, Hammer and Mikeska.
func Russ() *Codebook {
	return &Codebook{Classes: []Class{
		{Name: "No evidence", Codes: []string{"0"}, Description: "Shows none of the other kinds of reasoning."},
		{Name: "Target phenomena", Codes: []string{"1"}, Description: "Names the event or result that needs explaining or producing."},
		{Name: "Set-up conditions", Codes: []string{"2"}, Description: "Describes how things must be arranged at the start for the process to run."},
		{Name: "Entities", Codes: []string{"3"}, Description: "Picks out the objects that have a role in causing the result."},
		{Name: "Activities", Codes: []string{"4"}, Description: "Tells how those objects act or interact."},
		{Name: "Properties", Codes: []string{"5"}, Description: "Points to a feature or condition of an object that matters to the process."},
		{Name: "Organization", Codes: []string{"6"}, Description: "Says where the objects are, or how they are arranged relative to one another."},
		{Name: "Chaining", Codes: []string{"7"}, Description: "Uses one stage of the process to infer the stage after it or before it."},
	}}
}

// LoadCodebook returns Russ for "russ", and otherwise reads the JSON file at that path.
func LoadCodebook(nameOrPath string) (*Codebook, error) {
	if strings.EqualFold(nameOrPath, "russ") {
		return Russ(), nil
	}
	data, err := settings.Read(nameOrPath)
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
	c := &Codebook{Column: written.Column, Classes: classes}
	for _, w := range written.Dimensions {
		d := Dimension{Name: w.Name, Column: w.Column, Kind: Kind(strings.ToLower(w.Kind)), Role: Role(strings.ToLower(w.Role))}
		if d.Classes, err = w.Classes.read(); err != nil {
			return nil, fmt.Errorf("dimension %q: %w", w.Name, err)
		}
		c.Dimensions = append(c.Dimensions, d)
	}
	if c.Dimensions != nil {
		derived, err := NewCodebook(c.Dimensions...)
		if err != nil {
			return nil, err
		}
		if c.Dimensions = derived.Dimensions; c.Classes == nil {
			c.Classes = derived.Classes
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
func (c *Codebook) Names() []string { return coding.Names(c.Classes) }

// Validate checks that each dimension has 2 to 64 named classes, and that no cell could match two of them.
func (c *Codebook) Validate() error {
	if len(c.Dimensions) > 0 {
		return c.validateDimensions()
	}
	_, err := coding.IndexClasses(c.Classes)
	if err == nil && slices.ContainsFunc(c.Classes, func(class Class) bool { return class.Reasoning }) {
		return errors.New(`"reasoning" belongs to the classes of a nominal dimension; put them in "dimensions"`)
	}
	return err
}

// Strengths returns each of the Classes' Strength, or its number if it has none. It is nil if none has one.
func (c *Codebook) Strengths() (strengths []float64) {
	if !slices.ContainsFunc(c.Classes, func(class Class) bool { return class.Strength != 0 }) {
		return nil
	}
	for number, class := range c.Classes {
		strengths = append(strengths, cmp.Or(class.Strength, float64(number)))
	}
	return strengths
}
