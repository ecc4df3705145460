// Package readymade lists the models that come with the program, for the commands and the app.
package readymade

import (
	"os"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/pipeline"
)

// A Model is a model that comes with the program. Key is for programs, and never changes; Name and About are for people.
type Model struct {
	Key, Name, About string
	Open             func() (*pipeline.Model, error)
}

// The places in [List].
const (
	Starter = iota
	BuiltinStarter
	Reasons
)

// List has the two starters and the model of reasons.
func List() []Model {
	const learned = " It learned from made-up, model-labelled conversations."
	return []Model{
		{"starter", "Starter model", "Finds reasoning about how things work, by meaning. Its encoder, of 90 MB, is downloaded once." + learned, pipeline.Starter},
		{"builtin", "No-download starter model", "Finds reasoning about how things work, less accurately than the starter, and needs no download." + learned, pipeline.BuiltinStarter},
		{"reasons", "Reasons model", "Finds turns that give a reason for anything, mostly by their length and by words such as “because”. It suits mathematics and argument, and needs no download." + learned, pipeline.Reasons},
	}
}

// Named returns the place in [List] of "starter", which depends on the encoder, or of "reasons".
// It is false of any other name, and of one that a file has.
func Named(name, encoderName string) (place int, ok bool) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return 0, false
	}
	if name == "starter" {
		return StarterFor(encoderName), true
	}
	return Reasons, name == "reasons"
}

// StarterFor returns the place in [List] of the starter that goes with an encoder's name, which may be empty.
func StarterFor(encoderName string) int {
	if encoderName == encoder.Builtin {
		return BuiltinStarter
	}
	return Starter
}
