package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/cluster/clustertest"
)

func TestSumAddsInRankOrder(t *testing.T) {
	// (1e16 + 1) - 1e16 is 0 in floating point; any other order of the first column gives 1.
	parts := [][]float64{{1e16, 1}, {1, 2}, {-1e16, 4}}
	err := clustertest.Run(len(parts), func(peers cluster.Peers) error {
		values := parts[peers.Rank()]
		if err := cluster.Sum(peers, values); err != nil || values[0] != 0 || values[1] != 7 {
			return fmt.Errorf("rank %d got %v, %v", peers.Rank(), values, err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRanksOutOfStepAreNamed(t *testing.T) {
	err := clustertest.Run(2, func(peers cluster.Peers) error { return cluster.Sum(peers, make([]float64, 1+peers.Rank())) })
	if err == nil || !strings.Contains(err.Error(), "rank 1 is out of step") {
		t.Fatalf("got %v", err)
	}
}
