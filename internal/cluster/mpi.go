//go:build mpi

package cluster

/*
#cgo !mpicc pkg-config: mpi
#include <mpi.h>

// MPI's handles are macros of a different type in each implementation, so they stay on this side.
static int join(int *rank, int *size, int *local) {
	int provided, status;
	MPI_Comm machine;
	if ((status = MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &provided))) return status;
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
	if ((status = MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, *rank, MPI_INFO_NULL, &machine))) return status;
	MPI_Comm_rank(machine, local);
	return MPI_Comm_free(&machine);
}
static int start_sizes(long long *mine, long long *all, MPI_Request *request) {
	return MPI_Iallgather(mine, 1, MPI_LONG_LONG, all, 1, MPI_LONG_LONG, MPI_COMM_WORLD, request);
}
static int is_done(MPI_Request *request, int *done) { return MPI_Test(request, done, MPI_STATUS_IGNORE); }
static int gather(void *mine, int n, void *all, int *counts, int *offsets) {
	return MPI_Gatherv(mine, n, MPI_BYTE, all, counts, offsets, MPI_BYTE, 0, MPI_COMM_WORLD);
}
static int broadcast(void *data, int n) { return MPI_Bcast(data, n, MPI_BYTE, 0, MPI_COMM_WORLD); }
static void abort_job(int code) { MPI_Abort(MPI_COMM_WORLD, code); }
*/
import "C"

import (
	"fmt"
	"math"
	"runtime"
	"time"
	"unsafe"
)

// Job is this process's part in an MPI job.
type Job struct {
	rank, size, local C.int
	calls             chan func()
}

// Join starts MPI. Without a launcher the job has one rank.
func Join() (*Job, error) {
	j := &Job{calls: make(chan func())}
	go func() {
		runtime.LockOSThread() // MPI wants every call from the thread that started it
		for call := range j.calls {
			call()
		}
	}()
	var rank, size, local C.int
	if err := j.call(func() C.int { return C.join(&rank, &size, &local) }); err != nil {
		return nil, err
	}
	j.rank, j.size, j.local = rank, size, local
	if launched := launchedSize(); launched > 1 && j.size == 1 {
		return nil, fmt.Errorf("started as %d ranks, but they cannot see each other; launch with the MPI that this program was built with", launched)
	}
	return j, nil
}

func (j *Job) call(f func() C.int) error {
	done := make(chan C.int)
	j.calls <- func() { done <- f() }
	if status := <-done; status != 0 {
		return fmt.Errorf("MPI failed with code %d, most likely because another rank has ended", int(status))
	}
	return nil
}

func (j *Job) Rank() int { return int(j.rank) }
func (j *Job) Size() int { return int(j.size) }

// LocalRank is this process's number among those of its machine.
func (j *Job) LocalRank() int { return int(j.local) }

// sizes tells every rank each rank's n. It is where ranks wait for each other, so it sleeps:
// MPI's own wait spins, and would take cores from the ranks that are still working.
func (j *Job) sizes(n int) ([]C.longlong, error) {
	all := make([]C.longlong, j.size+1)
	mine := &all[j.size]
	*mine = C.longlong(n)
	var pinner runtime.Pinner
	pinner.Pin(&all[0])
	defer pinner.Unpin()
	err := j.call(func() C.int {
		var request C.MPI_Request
		var done C.int
		status := C.start_sizes(mine, &all[0], &request)
		for pause := 10 * time.Microsecond; status == 0; pause = min(2*pause, 2*time.Millisecond) {
			if status = C.is_done(&request, &done); done != 0 {
				break
			}
			time.Sleep(pause)
		}
		return status
	})
	total := 0
	for _, size := range all[:j.size] {
		total += int(size)
	}
	if err == nil && total > math.MaxInt32 {
		err = fmt.Errorf("a message between ranks has %d bytes, past MPI's limit of 2 GiB", total)
	}
	return all[:j.size], err
}

func (j *Job) Gather(data []byte) ([][]byte, error) {
	sizes, err := j.sizes(len(data))
	if err != nil {
		return nil, err
	}
	counts, offsets := make([]C.int, j.size), make([]C.int, j.size+1)
	for rank, size := range sizes {
		counts[rank], offsets[rank+1] = C.int(size), offsets[rank]+C.int(size)
	}
	var all []byte
	var parts [][]byte
	if j.rank == 0 {
		all = make([]byte, offsets[j.size])
		for rank := range sizes {
			parts = append(parts, all[offsets[rank]:offsets[rank+1]])
		}
	}
	return parts, j.call(func() C.int {
		return C.gather(address(data), C.int(len(data)), address(all), &counts[0], &offsets[0])
	})
}

func (j *Job) Broadcast(data []byte) ([]byte, error) {
	sizes, err := j.sizes(len(data))
	if err != nil {
		return nil, err
	}
	if j.rank != 0 {
		data = make([]byte, sizes[0])
	}
	return data, j.call(func() C.int { return C.broadcast(address(data), C.int(len(data))) })
}

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// Leave ends a successful run.
func (j *Job) Leave() { j.call(func() C.int { return C.MPI_Finalize() }) }

// Abort ends every process of a failed run, so that none waits for this one.
func (j *Job) Abort(code int) {
	if j.size == 1 {
		j.Leave()
		return
	}
	// The launcher forwards our last message, and drops what it has not read when the job ends.
	time.Sleep(300 * time.Millisecond)
	j.call(func() C.int { C.abort_job(C.int(code)); return 0 })
}
