package table

import (
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/unzip/ziptest"
)

func TestADateShownWithoutItsYearCanBeHadWhole(t *testing.T) {
	_, rows, err := readAll(ziptest.Store(workbookParts(`<row><c s="1"><v>45989</v></c></row>`, "", "d-mmm")), Options{ISODates: true})
	if got := flatten(rows); err != nil || got != "2025-11-28" {
		t.Errorf("got %q, %v", got, err)
	}
}
