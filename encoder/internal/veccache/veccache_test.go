package veccache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func entries(from, to int) (all []Entry) {
	for i := from; i < to; i++ {
		all = append(all, Entry{KeyOf(fmt.Sprint(i)), []float32{float32(i), -0.5}, i%2 == 1})
	}
	return all
}

func put(t *testing.T, c Cache, all []Entry) {
	t.Helper()
	if err := c.Put(all); err != nil {
		t.Error(err)
	}
}

// held counts the entries that are found, and fails if any comes back changed.
func held(t *testing.T, c Cache, all []Entry) (n int) {
	t.Helper()
	keys := make([]Key, len(all))
	for i, e := range all {
		keys[i] = e.Key
	}
	c.Get(keys, func(i int, e Entry) {
		if n++; e.Cut != all[i].Cut || !slices.Equal(e.Vector, all[i].Vector) {
			t.Errorf("got %v, want %v", e, all[i])
		}
	})
	return n
}

func TestWritersAtOnceOutgrowTheFirstTable(t *testing.T) {
	root, all := t.TempDir(), entries(0, 20000)
	var writers sync.WaitGroup
	for share := range slices.Chunk(all, 5000) {
		writers.Go(func() {
			c := New(root, "model", 2)
			for batch := range slices.Chunk(share, 500) {
				if put(t, c, batch); held(t, c, batch) != len(batch) {
					t.Error("a writer cannot read its own batch")
				}
			}
		})
	}
	writers.Wait()
	if n := held(t, New(root, "model", 2), entries(0, 21000)); n != len(all) {
		t.Errorf("%d are held, want %d", n, len(all))
	}
}

func TestDamageCostsOnlyWhatItTouched(t *testing.T) {
	for _, c := range []struct {
		name, file string
		damage     func([]byte) []byte
		left       int
	}{
		{"killed while writing", "vectors", func(b []byte) []byte { return b[:len(b)-5] }, 99},
		{"a flipped bit", "vectors", func(b []byte) []byte { b[22] ^= 1; return b }, 99},
		{"records moved", "vectors", func(b []byte) []byte { return b[32:] }, 0},
		{"an empty index", "index", func([]byte) []byte { return nil }, 0},
		{"an index of rubbish", "index", func(b []byte) []byte { return bytes.Repeat([]byte{0xff}, len(b)) }, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			cache, all := New(t.TempDir(), "model", 2), entries(0, 100)
			put(t, cache, all)
			path := filepath.Join(cache.folder, c.file)
			data, _ := os.ReadFile(path)
			if err := os.WriteFile(path, c.damage(data), 0o600); err != nil {
				t.Fatal(err)
			}
			if n := held(t, cache, all); n != c.left {
				t.Errorf("%d are left, want %d", n, c.left)
			}
			if put(t, cache, all); held(t, cache, all) != len(all) {
				t.Error("writing again did not mend it")
			}
		})
	}
}

func TestTheFolderMayVanish(t *testing.T) {
	cache, all := New(t.TempDir(), "model", 2), entries(0, 3)
	put(t, cache, all)
	if err := os.RemoveAll(cache.folder); err != nil || held(t, cache, all) != 0 {
		t.Fatalf("still held; error %v", err)
	}
	if put(t, cache, all); held(t, cache, all) != len(all) {
		t.Error("not held again")
	}
}

func TestReadsVersion1(t *testing.T) {
	if n := held(t, New("testdata", "model", 2), []Entry{{KeyOf("turn 714"), []float32{0.6, -0.8}, true}}); n != 1 {
		t.Error("the stored entry was not found")
	}
}
