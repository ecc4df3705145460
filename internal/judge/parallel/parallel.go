// Package parallel spreads the judge's numbered tasks over the cores, and its corpus over ranks and the disk.
package parallel

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Try does n tasks, and returns the first error.
func Try(n int, task func(i int) error) error { return try(runtime.GOMAXPROCS(0), n, task) }

func try(atOnce, n int, task func(i int) error) error {
	if n == 1 {
		return task(0)
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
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
