// Package veccache keeps vectors on disk under a hash of their text, in constant memory.
//
// A cache is a folder of two files, all numbers little-endian. "vectors" only grows, by records of
//
//	key [16]byte, flags uint32, vector [width]float32, CRC-32C of all that uint32
//
// "index" is a series of hash tables, each four times the size of the one before. A
// key goes in the first table where its bucket has room, in a slot of
//
//	the key's first 8 bytes, record number from 1 uint64
//
// The index is only a hint: a record counts if its key and checksum are right. So
// readers take no lock, and a kill or damage costs no more than the entries it touched.
package veccache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

const (
	version = "v1" // a folder of its own, so that versions never read each other

	slotSize     = 16
	bucketSize   = 16 * slotSize
	firstBuckets = 1024
	tables       = 12
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Key stands for a text.
type Key [16]byte

// KeyOf returns the key of a text.
func KeyOf(text string) Key {
	sum := sha256.Sum256([]byte(text))
	return Key(sum[:16])
}

// An Entry is what is kept of one text.
type Entry struct {
	Key    Key
	Vector []float32
	Cut    bool // at the encoder's length limit
}

// A Cache holds the vectors of one encoder. Goroutines and processes may share it, and
// since it keeps no file open, its folder may be deleted at any time.
type Cache struct {
	folder string
	width  int
}

// New returns the cache in root for the encoder with that fingerprint. It touches no file.
func New(root, fingerprint string, width int) Cache {
	return Cache{filepath.Join(root, version, fingerprint), width}
}

func (c Cache) recordSize() int64 { return int64(len(Key{}) + 4 + 4*c.width + 4) }

// Get calls found for each of the keys that the cache holds. What cannot be read is not held.
func (c Cache) Get(keys []Key, found func(i int, e Entry)) {
	index, vectors, err := c.open(os.O_RDONLY)
	if err != nil {
		return
	}
	defer index.Close()
	defer vectors.Close()
	record := make([]byte, c.recordSize())
	for i, key := range keys {
		_, number, err := findSlot(index, key)
		if err != nil || number == 0 {
			continue
		}
		if _, err := vectors.ReadAt(record, int64(number-1)*c.recordSize()); err != nil {
			continue
		}
		if e, ok := c.decode(record); ok && e.Key == key {
			found(i, e)
		}
	}
}

// Put adds entries.
func (c Cache) Put(entries []Entry) (err error) {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(c.folder, "lock"), flock.SetFlag(os.O_RDWR|os.O_CREATE)) // NFS locks only what is open for writing
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	index, vectors, err := c.open(os.O_RDWR | os.O_CREATE)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, index.Close(), vectors.Close()) }()

	size, err := vectors.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	before := size / c.recordSize() // a record that a kill left half written is overwritten
	records := make([]byte, 0, int64(len(entries))*c.recordSize())
	for _, e := range entries {
		records = appendRecord(records, e)
	}
	if _, err := vectors.WriteAt(records, before*c.recordSize()); err != nil {
		return err
	}
	for i, e := range entries {
		offset, _, err := findSlot(index, e.Key)
		if err != nil {
			return err
		}
		if _, err := index.WriteAt(binary.LittleEndian.AppendUint64(e.Key[:8:8], uint64(before)+uint64(i)+1), offset); err != nil {
			return err
		}
	}
	return nil
}

// DeleteHolding deletes each cache in root that has any of the keys, and reports whether there was one.
func DeleteHolding(root string, keys []Key) (deleted bool, err error) {
	caches, _ := os.ReadDir(filepath.Join(root, version)) // unreadable is the same as empty
	for _, cache := range caches {
		folder := filepath.Join(root, version, cache.Name())
		index, missing := os.Open(filepath.Join(folder, "index"))
		if missing != nil {
			continue
		}
		holds := slices.ContainsFunc(keys, func(key Key) bool {
			_, number, _ := findSlot(index, key)
			return number != 0
		})
		if index.Close(); holds {
			deleted, err = true, cmp.Or(err, os.RemoveAll(folder))
		}
	}
	return deleted, err
}

func (c Cache) open(flag int) (index, vectors *os.File, err error) {
	if index, err = os.OpenFile(filepath.Join(c.folder, "index"), flag, 0o600); err != nil {
		return nil, nil, err
	}
	if vectors, err = os.OpenFile(filepath.Join(c.folder, "vectors"), flag, 0o600); err != nil {
		index.Close()
		return nil, nil, err
	}
	return index, vectors, nil
}

// findSlot returns the key's slot and its record number, or else the free slot where it belongs and 0.
func findSlot(index *os.File, key Key) (offset int64, number uint64, err error) {
	hash := binary.LittleEndian.Uint64(key[8:])
	for table, first, buckets := 0, uint64(0), uint64(firstBuckets); table < tables; table, first, buckets = table+1, first+buckets, 4*buckets {
		offset = int64(first+hash%buckets) * bucketSize
		var bucket [bucketSize]byte // what lies past the end of the file is free
		if _, err := index.ReadAt(bucket[:], offset); err != nil && err != io.EOF {
			return 0, 0, err
		}
		for at := 0; at < bucketSize; at += slotSize {
			number = binary.LittleEndian.Uint64(bucket[at+8:])
			if number == 0 || bytes.Equal(bucket[at:at+8], key[:8]) {
				return offset + int64(at), number, nil
			}
		}
	}
	return offset, 0, nil // billions of entries on: one of them gives way
}

func appendRecord(records []byte, e Entry) []byte {
	start, flags := len(records), uint32(0)
	if e.Cut {
		flags = 1
	}
	records = binary.LittleEndian.AppendUint32(append(records, e.Key[:]...), flags)
	for _, v := range e.Vector {
		records = binary.LittleEndian.AppendUint32(records, math.Float32bits(v))
	}
	return binary.LittleEndian.AppendUint32(records, crc32.Checksum(records[start:], castagnoli))
}

func (c Cache) decode(record []byte) (Entry, bool) {
	end := len(record) - 4
	if crc32.Checksum(record[:end], castagnoli) != binary.LittleEndian.Uint32(record[end:]) {
		return Entry{}, false
	}
	e := Entry{Key: Key(record), Cut: record[len(Key{})]&1 == 1, Vector: make([]float32, c.width)}
	for i := range e.Vector {
		e.Vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(record[len(Key{})+4+4*i:]))
	}
	return e, true
}
