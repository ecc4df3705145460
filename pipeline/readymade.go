package pipeline

import (
	"os"

	"github.com/mechtrace/mechtrace/encoder"
)

// A ReadyMade is a model that comes with the program. Key is for programs, and never changes; Name and About are for people.
type ReadyMade struct {
	Key, Name, About string
	Open             func() (*Model, error)
}

// The places in [ReadyMades].
const (
	ReadyStarter = iota
	ReadyBuiltinStarter
	ReadyReasons
)

// ReadyMades lists [Starter], [BuiltinStarter] and [Reasons].
func ReadyMades() []ReadyMade {
	const learned = " It learned from made-up, model-labelled conversations."
	return []ReadyMade{
		{"starter", "Starter model", "Finds reasoning about how things work, by meaning. Its encoder, of 90 MB, is downloaded once." + learned, Starter},
		{"builtin", "No-download starter model", "Finds reasoning about how things work, less accurately than the starter, and needs no download." + learned, BuiltinStarter},
		{"reasons", "Reasons model", "Finds turns that give a reason for anything, mostly by their length and by words such as “because”. It suits mathematics and argument, and needs no download." + learned, Reasons},
	}
}

// ReadyMadeNamed returns the place in [ReadyMades] of "starter", which depends on the encoder, or of "reasons".
// It is false of any other name, and of one that a file has.
func ReadyMadeNamed(name, encoderName string) (place int, ok bool) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return 0, false
	}
	if name == "starter" {
		return StarterFor(encoderName), true
	}
	return ReadyReasons, name == "reasons"
}

// StarterFor returns the place in [ReadyMades] of the starter that goes with an encoder's name, which may be empty.
func StarterFor(encoderName string) int {
	if encoderName == encoder.Builtin {
		return ReadyBuiltinStarter
	}
	return ReadyStarter
}
