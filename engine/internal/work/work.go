// Package work spreads numbered jobs over goroutines.
package work

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls job(worker, i) for every i below n, with worker below workers, and
// stops at the first error or when ctx ends. A worker runs one job at a time.
func Each(ctx context.Context, n, workers int, job func(worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(n, workers) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := job(worker, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
