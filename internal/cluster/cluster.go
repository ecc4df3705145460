// Package cluster joins the processes of an MPI job. Without the build tag mpi a process is always alone.
package cluster

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// Peers are the processes that train one model together. All must make the same calls in the same order.
type Peers interface {
	// Rank is this process's number, from 0.
	Rank() int
	// Size is the number of processes.
	Size() int
	// Gather gives rank 0 every rank's data, in rank order, and the others nil.
	Gather(data []byte) ([][]byte, error)
	// Broadcast gives every rank the data of rank 0.
	Broadcast(data []byte) ([]byte, error)
}

// Alone is the one process of a run without MPI.
type Alone struct{}

func (Alone) Rank() int                             { return 0 }
func (Alone) Size() int                             { return 1 }
func (Alone) Gather(data []byte) ([][]byte, error)  { return [][]byte{data}, nil }
func (Alone) Broadcast(data []byte) ([]byte, error) { return data, nil }

// Combine has rank 0 work out one result from every rank's part, given in rank order, and hands it to all.
// If combine fails, the other ranks are left waiting: the caller ends the job.
func Combine[Part, Whole any](peers Peers, part Part, combine func([]Part) (Whole, error)) (whole Whole, err error) {
	if peers.Size() == 1 {
		return combine([]Part{part})
	}
	message, err := encode(part)
	if err != nil {
		return whole, err
	}
	messages, err := peers.Gather(message)
	if err != nil {
		return whole, err
	}
	if message = nil; peers.Rank() == 0 {
		parts := make([]Part, len(messages))
		for i := range messages {
			if parts[i], err = decode[Part](messages[i]); err != nil {
				return whole, err
			}
		}
		if whole, err = combine(parts); err != nil {
			return whole, err
		}
		if message, err = encode(whole); err != nil {
			return whole, err
		}
	}
	if message, err = peers.Broadcast(message); err != nil {
		return whole, err
	}
	return decode[Whole](message)
}

// sumPiece bounds what rank 0 holds of each rank's values at once.
const sumPiece = 1 << 16

// Sum replaces values with their sums over the ranks. It adds in rank order, which MPI's own reduction
// does not promise, so that a run can be repeated to the last bit.
func Sum(peers Peers, values []float64) error {
	for first := 0; peers.Size() > 1 && first <= len(values); first += sumPiece {
		piece := values[first:min(first+sumPiece, len(values))]
		sums, err := Combine(peers, piece, func(parts [][]float64) ([]float64, error) {
			for rank, part := range parts[1:] {
				if len(part) != len(piece) {
					return nil, fmt.Errorf("rank %d is out of step with rank 0; run the same program and flags on every rank", rank+1)
				}
				floats.Add(parts[0], part)
			}
			return parts[0], nil
		})
		if err != nil {
			return err
		}
		copy(piece, sums)
	}
	return nil
}

// Least returns the smallest of the ranks' values.
func Least(peers Peers, value int) (int, error) {
	return Combine(peers, value, func(values []int) (int, error) {
		for _, other := range values {
			value = min(value, other)
		}
		return value, nil
	})
}

// box lets gob carry a nil pointer.
type box[T any] struct{ Value T }

func encode[T any](value T) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(box[T]{value})
	return buffer.Bytes(), err
}

func decode[T any](data []byte) (T, error) {
	var b box[T]
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&b)
	return b.Value, err
}

// launchedSize is the number of processes that an MPI launcher says it started, or 0.
func launchedSize() int {
	for _, name := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if size, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return size
		}
	}
	return 0
}
