package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
)

const maxDimensions = 32

// NewCodebook returns a codebook of dimensions. A dimension with no Role codes students.
// One with no Kind is a ladder, unless it marks some class as Reasoning.
func NewCodebook(dimensions ...Dimension) (*Codebook, error) {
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
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// LabelDimension returns the number of the ladder whose classes are the values of Turn.Label.
// If there is none, Label says only whether a turn has any code that counts as reasoning.
func (c *Codebook) LabelDimension() (dimension int, ok bool) {
	sources := 0
	for i, d := range c.Dimensions {
		if d.Reasoning() != 0 {
			dimension, sources = i, sources+1
		}
	}
	return dimension, sources == 1 && c.Dimensions[dimension].Kind == Ladder
}

// Classes are the values of Turn.Label, in order. Class 0 means no evidence, and every other is evidence of reasoning.
func (c *Codebook) Classes() []Class {
	if ladder, ok := c.LabelDimension(); ok || c.Plain {
		return c.Dimensions[ladder].Classes
	}
	return []Class{{Name: "No evidence", Codes: []string{"0"}}, {Name: "Evidence", Codes: []string{"1"}}}
}

// Clone returns a copy that shares nothing with c.
func (c *Codebook) Clone() *Codebook {
	clone := &Codebook{slices.Clone(c.Dimensions), c.Plain}
	for i, d := range clone.Dimensions {
		clone.Dimensions[i].Classes = cloneClasses(d.Classes)
	}
	return clone
}

func cloneClasses(classes []Class) []Class {
	classes = slices.Clone(classes)
	for i := range classes {
		classes[i].Codes, classes[i].Examples = slices.Clone(classes[i].Codes), slices.Clone(classes[i].Examples)
	}
	return classes
}

func (c *Codebook) validateDimensions() error {
	if len(c.Dimensions) == 0 {
		return errors.New("it needs at least one dimension")
	}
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
		if err := coding.ValidateDimension(d); err != nil {
			return fmt.Errorf("dimension %q: %w", d.Name, err)
		}
	}
	return nil
}

// scheme has no dimensions for a nil codebook.
func (c *Codebook) scheme() coding.Scheme {
	if c == nil {
		return coding.Scheme{}
	}
	return coding.Scheme{Dimensions: c.Dimensions, Named: !c.Plain}
}
