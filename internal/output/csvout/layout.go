package csvout

// A Column's Meaning is its entry in the reference, in Markdown.
type Column = struct{ Name, Meaning string }

// A Layout is the one place where a table's columns are written down. Its header, its page of the reference and the
// signs by which package ours knows it all come from here.
type Layout struct {
	Columns []Column
	// More describes the columns that follow those, if the data brings any.
	More string
	// Telltale names, with spaces between, columns that no user's table has together. A table that has none is read as data.
	Telltale string
}

// An Entry describes one of a command's files, for those that are no part of an analysis. About is in Markdown, and only a table has a Layout.
type Entry struct {
	Name, About string
	Layout
}

// Names lists the entries' files.
func Names(entries []Entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

// Header returns the columns' names.
func (l Layout) Header() []string {
	names := make([]string, len(l.Columns))
	for i, column := range l.Columns {
		names[i] = column.Name
	}
	return names
}
