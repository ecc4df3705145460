// Package parallel spreads the judge's numbered tasks over the cores.
package parallel

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Try does n tasks, and returns the first error.
func Try(n int, task func(i int) error) error {
	if n == 1 {
		return task(0)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return task(i) })
	}
	return group.Wait()
}

// Each is Try for tasks that cannot fail.
func Each(n int, task func(i int)) {
	Try(n, func(i int) error {
		task(i)
		return nil
	})
}
