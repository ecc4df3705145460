package guard

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// ErrBusy is the refusal of a full queue.
var ErrBusy = errors.New("the server is busy; try again in a moment")

// Queue bounds the requests that are admitted, the bytes that they hold, and how many compute at once.
// The last is apart from the others so that a slow upload or download does not hold a core.
type Queue struct {
	places   int64
	admitted atomic.Int64
	bytes    *semaphore.Weighted
	workers  *semaphore.Weighted
}

// NewQueue returns a queue with that many places in all, of which workers may compute at once.
func NewQueue(places, workers int, bytes int64) *Queue {
	return &Queue{places: int64(places), bytes: semaphore.NewWeighted(bytes), workers: semaphore.NewWeighted(int64(workers))}
}

// Enter takes a place or fails at once with ErrBusy, and then waits until a body of that size fits in memory.
func (q *Queue) Enter(ctx context.Context, size int64) (leave func(), err error) {
	if q.admitted.Add(1) > q.places {
		q.admitted.Add(-1)
		return nil, ErrBusy
	}
	if size > 0 {
		if q.bytes.Acquire(ctx, size) != nil {
			q.admitted.Add(-1)
			return nil, ErrBusy
		}
	}
	return func() {
		q.bytes.Release(size)
		q.admitted.Add(-1)
	}, nil
}

// Work waits for a turn to compute. Running out of time while waiting is ErrBusy.
func (q *Queue) Work(ctx context.Context) (done func(), err error) {
	if q.workers.Acquire(ctx, 1) != nil {
		return nil, ErrBusy
	}
	return func() { q.workers.Release(1) }, nil
}

// Length is the number of requests that are waiting or working.
func (q *Queue) Length() int { return int(min(q.admitted.Load(), q.places)) }
