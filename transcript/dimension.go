package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

const maxDimensions = 32

// Kind says whether the order of a dimension's classes means anything.
type Kind string

const (
	// Ladder classes are levels: a turn takes its highest.
	Ladder Kind = "ladder"
	// Nominal classes have no order: a turn has every code that any of its rows has.
	Nominal Kind = "nominal"
)

// Dimension is one question that coders answer of a row. Its first class means "none of these".
type Dimension struct {
	Name string `json:"name"`
	// Column is the header of its labels. If it is empty, or a table lacks it, Name serves.
	Column string `json:"column,omitempty"`
	Kind   Kind   `json:"kind"`
	// Role says whose rows it codes. Others' rows are neither labelled nor unlabelled.
	Role    Role    `json:"role"`
	Classes []Class `json:"classes"`
}

// Covers reports whether the dimension codes the rows of a speaker in that role.
func (d Dimension) Covers(role Role) bool { return d.Role == Everyone || d.Role == role }

// Reasoning has a bit set for each class that counts as evidence of a student's reasoning.
func (d Dimension) Reasoning() (classes uint64) {
	for i, class := range d.Classes {
		if i > 0 && d.Covers(Student) && (class.Reasoning || d.Kind == Ladder) {
			classes |= 1 << i
		}
	}
	return classes
}

// NewCodebook returns a codebook of dimensions, and derives its Classes. A dimension with no Role codes students.
// One with no Kind is a ladder, unless it marks some class as Reasoning.
func NewCodebook(dimensions ...Dimension) (*Codebook, error) {
	if len(dimensions) == 0 {
		return nil, errors.New("it needs at least one dimension")
	}
	c := (&Codebook{Dimensions: dimensions}).Clone()
	for i := range c.Dimensions {
		d := &c.Dimensions[i]
		if d.Role == "" {
			d.Role = Student
		}
		if d.Kind == "" && slices.ContainsFunc(d.Classes, func(class Class) bool { return class.Reasoning }) {
			d.Kind = Nominal
		} else if d.Kind == "" {
			d.Kind = Ladder
		}
	}
	c.Classes = c.derivedClasses()
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// AllDimensions returns Dimensions, or for a codebook without any, the one ladder that it amounts to.
func (c *Codebook) AllDimensions() []Dimension {
	if len(c.Dimensions) > 0 {
		return c.Dimensions
	}
	return []Dimension{{Name: "label", Column: c.Column, Kind: Ladder, Role: Student, Classes: c.Classes}}
}

// LabelDimension returns the number of the ladder whose classes are the values of Turn.Label.
// If there is none, Label says only whether a turn has any code that counts as reasoning.
func (c *Codebook) LabelDimension() (dimension int, ok bool) {
	if len(c.Dimensions) == 0 {
		return 0, true
	}
	sources := 0
	for i, d := range c.Dimensions {
		if d.Reasoning() != 0 {
			dimension, sources = i, sources+1
		}
	}
	return dimension, sources == 1 && c.Dimensions[dimension].Kind == Ladder
}

func (c *Codebook) derivedClasses() []Class {
	if ladder, ok := c.LabelDimension(); ok {
		return cloneClasses(c.Dimensions[ladder].Classes)
	}
	return []Class{{Name: "No evidence", Codes: []string{"0"}}, {Name: "Evidence", Codes: []string{"1"}}}
}

// Clone returns a copy that shares nothing with c.
func (c *Codebook) Clone() *Codebook {
	clone := &Codebook{Column: c.Column, Classes: cloneClasses(c.Classes), Dimensions: slices.Clone(c.Dimensions)}
	for i, d := range clone.Dimensions {
		clone.Dimensions[i].Classes = cloneClasses(d.Classes)
	}
	return clone
}

func cloneClasses(classes []Class) []Class {
	classes = slices.Clone(classes)
	for i := range classes {
		classes[i].Codes = slices.Clone(classes[i].Codes)
	}
	return classes
}

func (c *Codebook) validateDimensions() error {
	if len(c.Dimensions) > maxDimensions {
		return fmt.Errorf("it has %d dimensions, and the limit is %d", len(c.Dimensions), maxDimensions)
	}
	for i, d := range c.Dimensions {
		if table.Trim(d.Name) == "" {
			return fmt.Errorf(`dimension %d has no "name"; give it one`, i+1)
		}
		if slices.ContainsFunc(c.Dimensions[:i], func(other Dimension) bool { return strings.EqualFold(other.Name, d.Name) }) {
			return fmt.Errorf("two dimensions are named %q; rename one", d.Name)
		}
		if err := d.validate(); err != nil {
			return fmt.Errorf("dimension %q: %w", d.Name, err)
		}
	}
	if c.Column != "" || !slices.Equal(c.Names(), (&Codebook{Classes: c.derivedClasses()}).Names()) {
		return errors.New(`with "dimensions", the column and the classes belong inside each of them (in Go, use NewCodebook)`)
	}
	return nil
}

func (d Dimension) validate() error {
	if _, err := indexClasses(d.Classes); err != nil {
		return err
	}
	switch {
	case d.Kind != Ladder && d.Kind != Nominal:
		return fmt.Errorf(`its "kind" is %q; choose ladder or nominal`, d.Kind)
	case d.Role != Student && d.Role != Teacher && d.Role != Everyone:
		return fmt.Errorf(`its "role" is %q; choose student, teacher or all`, d.Role)
	case d.Classes[0].Reasoning:
		return fmt.Errorf(`its first class, %q, means "none of these" and cannot be "reasoning"; put such a class before it`, d.Classes[0].Name)
	case d.Role == Teacher && slices.ContainsFunc(d.Classes, func(class Class) bool { return class.Reasoning }):
		return errors.New(`only students' codes count as "reasoning"; remove that key, or change the "role"`)
	}
	return nil
}
