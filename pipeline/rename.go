package pipeline

// Renamed returns the model with other names for each dimension of its codebook, and for that dimension's classes in order.
// If they make no codebook, as when two are the same, the model keeps its own.
func (m *Model) Renamed(names func(dimension int) (name string, classes []string)) *Model {
	book := m.Codebook()
	for i := range book.Dimensions {
		d := &book.Dimensions[i]
		name, classes := names(i)
		if len(classes) != len(d.Classes) {
			return m
		}
		book.Plain, d.Name = book.Plain && name == d.Name, name
		for k, class := range classes {
			d.Classes[k].Name = class
		}
	}
	if book.Validate() != nil {
		return m
	}
	renamed := *m
	renamed.content.Classes = book
	return &renamed
}
