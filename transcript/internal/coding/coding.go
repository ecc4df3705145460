// Package coding holds the parts of a codebook, reads cells as its classes, and counts coders' votes.
package coding

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
)

const (
	MaxClasses = 64 // the bits of Turn.Codes
	anyCode    = "*"
)

// Class is matched by its name or any of its codes. The code "" takes empty cells, which are otherwise
// unlabelled, and "*" takes whatever no class matches, which is otherwise an error.
type Class struct {
	Name        string   `json:"name"`
	Codes       []string `json:"codes"`
	Description string   `json:"description,omitempty"`
	// Examples are a few turns that have the class. A model can rank turns by them before any is labelled.
	Examples []string `json:"examples,omitempty"`
	// Reasoning makes a class of a nominal dimension count as evidence. In a ladder every class above the first does.
	Reasoning bool `json:"reasoning,omitempty"`
	// Strength is how hard a class of a ladder pushes the states under the published feedback, up to 128. With 0, its number does.
	Strength float64 `json:"strength,omitempty"`
}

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
	Role    roles.Role `json:"role"`
	Classes []Class    `json:"classes"`
}

// Covers reports whether the dimension codes the rows of a speaker in that role.
func (d Dimension) Covers(role roles.Role) bool {
	return d.Role == roles.Everyone && role != roles.Other || d.Role == role
}

// Reasoning has a bit set for each class that counts as evidence of a student's reasoning.
func (d Dimension) Reasoning() (classes uint64) {
	for i, class := range d.Classes {
		if i > 0 && d.Covers(roles.Student) && (class.Reasoning || d.Kind == Ladder) {
			classes |= 1 << i
		}
	}
	return classes
}

// ValidateDimension checks one dimension on its own.
func ValidateDimension(d Dimension) error {
	if _, err := IndexClasses(d.Classes); err != nil {
		return err
	}
	switch {
	case d.Kind != Ladder && d.Kind != Nominal:
		return fmt.Errorf(`its "kind" is %q; choose ladder or nominal`, d.Kind)
	case d.Role != roles.Student && d.Role != roles.Teacher && d.Role != roles.Everyone:
		return fmt.Errorf(`its "role" is %q; choose student, teacher or all`, d.Role)
	case d.Classes[0].Reasoning:
		return fmt.Errorf(`its first class, %q, means "none of these" and cannot be "reasoning"; put such a class before it`, d.Classes[0].Name)
	case d.Role == roles.Teacher && slices.ContainsFunc(d.Classes, func(class Class) bool { return class.Reasoning }):
		return errors.New(`only students' codes count as "reasoning"; remove that key, or change the "role"`)
	}
	return nil
}

// IndexClasses maps each name and code, by its codeKey, to its class.
func IndexClasses(classes []Class) (map[string]int, error) {
	if n := len(classes); n < 2 || n > MaxClasses {
		return nil, fmt.Errorf("it needs 2 to %d classes, the first meaning no evidence, and has %d", MaxClasses, n)
	}
	index := map[string]int{}
	for i, class := range classes {
		if table.Trim(class.Name) == "" {
			return nil, fmt.Errorf(`class %d has no "name"; give it one`, i)
		}
		if !(class.Strength >= 0 && class.Strength <= 128) {
			return nil, fmt.Errorf(`the "strength" of %q is %v; it must be from 0 to 128`, class.Name, class.Strength)
		}
		if slices.ContainsFunc(class.Examples, func(text string) bool { return table.Trim(text) == "" }) {
			return nil, fmt.Errorf(`one of the "examples" of %q is empty; write it or take it out`, class.Name)
		}
		for _, code := range append([]string{class.Name}, class.Codes...) {
			if other, taken := index[codeKey(code)]; taken && other != i {
				return nil, fmt.Errorf("%q matches both %q and %q; give it to one class", code, classes[other].Name, class.Name)
			}
			index[codeKey(code)] = i
		}
	}
	return index, nil
}

// Names returns the classes' names in order.
func Names(classes []Class) []string {
	names := make([]string, len(classes))
	for i, class := range classes {
		names[i] = class.Name
	}
	return names
}

// A Scheme is what reading needs of a codebook.
type Scheme struct {
	Dimensions []Dimension
	Named      bool // the codebook lists dimensions, and is not just one ladder for students' rows
}

// Allows reports whether an annotation marks classes of one of the dimensions.
func (s Scheme) Allows(a Annotation) bool {
	return a.Dimension >= 0 && a.Dimension < len(s.Dimensions) && a.Codes != 0 && LabelOf(a.Codes) < len(s.Dimensions[a.Dimension].Classes)
}
