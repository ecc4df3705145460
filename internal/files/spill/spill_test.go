package spill

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestArraysAreThereOnlyWhileTheyAreUsed(t *testing.T) {
	folder := t.TempDir()
	f, err := Create(folder)
	if err != nil {
		t.Fatal(err)
	}
	small, wide, none, other := []int8{1, -2, 3}, []float64{0.5, 7}, []int32(nil), []uint16{9}
	first, err := f.Keep(Of(&small), Of(&none), Of(&wide))
	second, failed := f.Keep(Of(&other))
	if err := errors.Join(err, failed); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if small != nil || wide != nil || other != nil {
			t.Fatal("the arrays are still in memory")
		}
		err := first.With(func() error {
			return second.With(func() error {
				if !slices.Equal(small, []int8{1, -2, 3}) || !slices.Equal(wide, []float64{0.5, 7}) || none != nil || other[0] != 9 {
					t.Errorf("read back %v, %v, %v and %v", small, wide, none, other)
				}
				return os.ErrInvalid
			})
		})
		if err != os.ErrInvalid {
			t.Errorf("got %v", err)
		}
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 || first.With(func() error { return nil }) == nil {
		t.Errorf("the closed file is still there: %v", left)
	}
}

func TestAMissingFolderIsNamed(t *testing.T) {
	if _, err := Create(filepath.Join(t.TempDir(), "gone")); err == nil || !strings.Contains(err.Error(), "gone") {
		t.Errorf("got %v", err)
	}
}
