package finetune

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// Ranks learn apart, each from its own steps, and average their weights after so many. To sum the gradients of every
// step would take far longer than a GPU takes to find them.
const stepsApart = 100

// agreeOnStart makes the ranks go on from one step. If a crash left their snapshots at different ones, all take the furthest.
func (r *run) agreeOnStart() error {
	type start struct {
		Snapshot      // without its arrays, and with no steps if there is none
		Whole    bool // it has arrays
		Rank     int
	}
	own := start{Rank: r.Peers.Rank()}
	if s := r.Resume; s != nil {
		own.Snapshot, own.Whole = Snapshot{s.Done, s.Total, s.Division, nil}, len(s.Arrays) > 0
	}
	furthest, err := cluster.Combine(r.Peers, own, func(all []start) (furthest *start, _ error) {
		if !slices.ContainsFunc(all, func(s start) bool { return s.Done != all[0].Done || s.Total != all[0].Total }) {
			return nil, nil
		}
		furthest = &start{Rank: -1}
		for _, s := range all {
			if s.Whole && (!furthest.Whole || s.Done > furthest.Done) {
				furthest = &s
			}
		}
		return furthest, nil
	})
	if err != nil || furthest == nil {
		return err
	}
	saved := r.Resume
	if r.Resume = nil; !furthest.Whole {
		return nil
	}
	r.Resume, furthest.Arrays = &furthest.Snapshot, map[string][]float32{}
	for _, prefix := range stateNames {
		var values []float32
		if own.Rank == furthest.Rank {
			part, err := find(saved.Arrays, prefix, r.Network)
			if err != nil {
				return err
			}
			values = part.Flat()
		}
		if values, err = r.meanOf(values); err != nil {
			return err
		}
		name(r.Resume.Arrays, prefix, r.Split(values))
	}
	return nil
}

func (r *run) learns() bool { return r.Peers.Rank() < r.Ranks }

// firstRankSays returns rank 0's answer.
func (r *run) firstRankSays(answer bool) (bool, error) {
	return cluster.Combine(r.Peers, answer, func(all []bool) (bool, error) { return all[0], nil })
}

// messageNumbers keeps what a thousand ranks send at once under MPI's limit.
const messageNumbers = 1 << 18

// mean returns the mean of what the ranks that learn have of a kind.
func (r *run) mean(kind trainable.Kind) ([]float32, error) {
	if !r.learns() {
		return r.meanOf(nil)
	}
	return r.meanOf(r.tuner.Read(kind))
}

// meanOf takes a number for each weight, which it writes over, or nil from a rank that has no say.
func (r *run) meanOf(values []float32) ([]float32, error) {
	if r.Peers.Size() == 1 {
		return values, nil
	}
	silent := values == nil
	if silent {
		values = make([]float32, r.Size())
	}
	for part := range slices.Chunk(values, messageNumbers) {
		var message []byte
		if !silent {
			message = asBytes(part)
		}
		messages, err := r.Peers.Gather(message)
		if err == nil && r.Peers.Rank() == 0 {
			message, err = meanMessage(messages, len(part))
		}
		if err == nil {
			message, err = r.Peers.Broadcast(message)
		}
		if err == nil {
			err = fromBytes(part, message)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// meanMessage adds in rank order, so that a run can be repeated to the last bit.
func meanMessage(messages [][]byte, n int) ([]byte, error) {
	messages = slices.DeleteFunc(messages, func(message []byte) bool { return len(message) == 0 })
	mean, values := make([]float32, n), make([]float32, n)
	for _, message := range messages {
		if err := fromBytes(values, message); err != nil {
			return nil, err
		}
		trainable.AddScaled(mean, 1/float32(len(messages)), values)
	}
	return asBytes(mean), nil
}

// asBytes is several times as fast as the gob of cluster.Combine.
func asBytes(values []float32) []byte {
	message, _ := binary.Append(nil, binary.LittleEndian, values) // it fails only for a type of no fixed size
	return message
}

func fromBytes(values []float32, message []byte) error {
	if n, err := binary.Decode(message, binary.LittleEndian, values); err != nil || n != len(message) {
		return errors.New("the ranks are out of step; run the same program and flags on every rank")
	}
	return nil
}
