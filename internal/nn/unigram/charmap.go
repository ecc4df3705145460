package unigram

import (
	"encoding/binary"
	"errors"
	"strings"
)

// A charMap is SentencePiece's compiled normaliser: a double-array trie, whose values are places in a
// list of replacements that each end in a zero byte.
type charMap struct {
	units        []uint32
	replacements string
}

// readCharMap reads the trie's size in bytes, the trie, and the replacements.
func readCharMap(data []byte) (charMap, error) {
	if len(data) < 8 {
		return charMap{}, errors.New("its table of characters is missing")
	}
	size, data := uint64(binary.LittleEndian.Uint32(data)), data[4:]
	if size < 4 || size%4 != 0 || size > uint64(len(data)) {
		return charMap{}, errors.New("its table of characters is cut short")
	}
	m := charMap{make([]uint32, size/4), string(data[size:])}
	_, err := binary.Decode(data, binary.LittleEndian, m.units)
	return m, err
}

// replace returns what replaces the shortest start of text that the map has, or else text.
func (m charMap) replace(text string) (normal string, found bool) {
	const isValue, endsKey, farOffset = 1 << 31, 1 << 8, 1 << 9
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & farOffset >> 6) }
	size, node := uint32(len(m.units)), offset(m.units[0])
	for i := 0; i < len(text) && text[i] != 0; i++ {
		if node ^= uint32(text[i]); node >= size || m.units[node]&(isValue|0xFF) != uint32(text[i]) {
			break
		}
		unit := m.units[node]
		if node ^= offset(unit); unit&endsKey != 0 && node < size {
			place := min(int(m.units[node]&^isValue), len(m.replacements))
			normal, _, _ = strings.Cut(m.replacements[place:], "\x00")
			return normal, true
		}
	}
	return text, false
}
