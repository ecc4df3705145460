package project

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
)

// oneIn is how many turns there are for each that is held out.
const oneIn = 4

// A lot is a turn's draw, fixed for ever by its words. So no retraining moves a label from testing to training,
// and a repeated line, or a second copy of a lesson, cannot fall on both sides. Changing it would break both.
type lot uint64

func lotOf(text string, turn int) lot {
	words := []byte(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if len(words) == 0 { // The file held vectors only.
		words = binary.BigEndian.AppendUint64(nil, uint64(turn))
	}
	sum := sha256.Sum256(words)
	return lot(binary.BigEndian.Uint64(sum[:]))
}

func (l lot) heldOut() bool { return l%oneIn == 0 }

// uniform is a number between 0 and 1 that is independent of heldOut.
func (l lot) uniform() float64 { return (float64(l>>12) + 0.5) / (1 << 52) }
