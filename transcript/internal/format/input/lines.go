package input

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Lines returns a text's lines as they are indented, empty ones too, with plain spaces and no colours.
func Lines(text *charset.Text) ([]string, error) {
	var all strings.Builder
	_, err := io.Copy(&all, text.Reader())
	lines := strings.Split(strings.ReplaceAll(wording.WithoutColours(all.String()), "\u00a0", " "), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return len(line) > table.MaxCell+1024 }); i >= 0 {
		return nil, fmt.Errorf("line %d is over the limit of 1 MiB; split it", i+1)
	}
	return lines, err
}
