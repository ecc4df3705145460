package input

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// EachRawLine calls visit with each line as it is indented, empty ones too.
func EachRawLine(text *charset.Text, visit func(number int, line string) error) error {
	lines := bufio.NewScanner(text.Reader())
	lines.Buffer(make([]byte, 16<<10), table.MaxCell+1024)
	number := 1
	for ; lines.Scan(); number++ {
		if err := visit(number, wording.WithoutColours(lines.Text())); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over the limit of 1 MiB; split it", number)
	}
	return lines.Err()
}

// EachLine calls visit with each trimmed line, empty ones too.
func EachLine(text *charset.Text, visit func(number int, line string) error) error {
	return EachRawLine(text, func(number int, line string) error { return visit(number, table.Trim(line)) })
}
