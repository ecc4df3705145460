package setting

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestEachReaderGetsItsOwnNamesAndTheUsersTextStays(t *testing.T) {
	inner := Errorf("no sheet %q: %w; see %v", "Options.Sheet", fs.ErrNotExist, Sheet)
	err := errors.Join(fmt.Errorf("a.xlsx: %w", Errorf("%v (%v)", inner, SkipBad)), inner)
	const form = `a.xlsx: no sheet "Options.Sheet": file does not exist; see %[1]s (%[2]s)` + "\n" + `no sheet "Options.Sheet": file does not exist; see %[1]s`
	if got, want := err.Error(), fmt.Sprintf(form, "Options.Sheet", "Options.SkipBad"); got != want || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a program reads %q, want %q", got, want)
	}
	if got, want := ForCommand(err), fmt.Sprintf(form, "--sheet", "--skip-bad"); got != want {
		t.Errorf("a user reads %q, want %q", got, want)
	}
}

func TestAnUnwrappedCauseKeepsItsSettings(t *testing.T) {
	cause := errors.Unwrap(Errorf("%v cannot run: %w", Backend, Errorf("name one with %v", Plugin)))
	if got := ForCommand(cause); got != "name one with --plugin" {
		t.Errorf("a user reads %q", got)
	}
}
