// Package clustertest stands goroutines in for MPI ranks.
package clustertest

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/cluster"
)

// Run calls f as each of size ranks, and returns the first failure, which ends the others' waits.
func Run(size int, f func(cluster.Peers) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	up, down := make([]chan []byte, size), make([]chan []byte, size)
	for rank := range size {
		up[rank], down[rank] = make(chan []byte), make(chan []byte)
	}
	for rank := range size {
		group.Go(func() error { return f(peer{ctx, rank, up, down}) })
	}
	return group.Wait()
}

type peer struct {
	ctx      context.Context
	rank     int
	up, down []chan []byte
}

func (p peer) Rank() int { return p.rank }
func (p peer) Size() int { return len(p.up) }

func (p peer) Gather(data []byte) ([][]byte, error) {
	if p.rank > 0 {
		p.send(p.up[p.rank], data)
		return nil, p.ctx.Err()
	}
	all := [][]byte{data}
	for _, from := range p.up[1:] {
		all = append(all, p.receive(from))
	}
	return all, p.ctx.Err()
}

func (p peer) Broadcast(data []byte) ([]byte, error) {
	if p.rank > 0 {
		return p.receive(p.down[p.rank]), p.ctx.Err()
	}
	for _, to := range p.down[1:] {
		p.send(to, data)
	}
	return data, p.ctx.Err()
}

func (p peer) send(to chan []byte, data []byte) {
	select {
	case to <- data:
	case <-p.ctx.Done():
	}
}

func (p peer) receive(from chan []byte) (data []byte) {
	select {
	case data = <-from:
	case <-p.ctx.Done():
	}
	return data
}
