package transcript

import (
	"io"

	"github.com/mechtrace/mechtrace/internal/table"
)

// read recognises a file's format and reads it.
func (b *builder) read(src *io.SectionReader) error {
	tables, err := table.Open(src, b.opt.forTable())
	if err != nil {
		return err
	}
	b.file.Format = tables[0].Format
	if err := b.readTables(tables); err != nil {
		return err
	}
	return b.finish()
}
