//go:build !mpi

package cluster

import "fmt"

// Job is this process's part in a run.
type Job struct{ Alone }

// Join refuses to be one of many: each copy would do all the work and overwrite the others' model.
func Join() (*Job, error) {
	if size := launchedSize(); size > 1 {
		return nil, fmt.Errorf("started as %d MPI ranks, but built without MPI; build with `go build -tags mpi ./cmd/train`", size)
	}
	return &Job{}, nil
}

// LocalRank is this process's number among those of its machine.
func (*Job) LocalRank() int { return 0 }

// Leave ends a successful run.
func (*Job) Leave() {}

// Abort ends every process of a failed run.
func (*Job) Abort(int) {}
