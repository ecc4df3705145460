package judge

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
)

// MostNetworkTurns ends the network's share early, unless it judges alone. Its steps draw only so many turns, and one rank holds them.
const MostNetworkTurns = 100_000

// pickForNetwork marks a seeded share of the labelled conversations, rounded up, and more if it
// takes more to hold every class. counts has each class's labelled turns.
func (c *Corpus) pickForNetwork(counts []int, share float64, seed uint64) []bool {
	var order []int
	for i, t := range c.tallies {
		if slices.Max(t.Classes) > 0 {
			order = append(order, i)
		}
	}
	rand.New(rand.NewPCG(seed, 2)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })

	// The slack keeps a product such as 0.07 x 100 from being rounded up to 8.
	picked, wanted, turns := make([]bool, len(c.tallies)), int(math.Ceil(share*float64(len(order))-1e-9)), 0
	pick := func(i int) { picked[i], wanted, turns = true, wanted-1, turns+sum(c.tallies[i].Classes) }
	// Rare classes choose first, since their conversations usually hold the common ones too.
	rarestFirst := make([]int, c.classes)
	for class := range rarestFirst {
		rarestFirst[class] = class
	}
	slices.SortStableFunc(rarestFirst, func(a, b int) int { return counts[a] - counts[b] })
	for _, class := range rarestFirst {
		holds := func(i int) bool { return c.tallies[i].Classes[class] > 0 }
		if counts[class] > 0 && !slices.ContainsFunc(order, func(i int) bool { return picked[i] && holds(i) }) {
			pick(order[slices.IndexFunc(order, holds)])
		}
	}
	for _, i := range order {
		if wanted > 0 && !picked[i] && (c.options.Alone || turns < MostNetworkTurns) {
			pick(i)
		}
	}
	return picked
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// Fields are exported to travel between ranks.
type networkRows struct {
	Vectors []float32
	Labels  []int
}

type trainedNetwork struct {
	Network *classifier.Classifier
	Report  *classifier.Report
}

// trainNetwork does so on rank 0.
func (c *Corpus) trainNetwork(ctx context.Context, d *device.Device, seen []bool) (trainedNetwork, error) {
	count := 0
	for _, p := range c.parts {
		for _, s := range p.sheets {
			count += int(indicator(seen[s.number])) * sum(c.tallies[s.number].Classes)
		}
	}
	mine := networkRows{Vectors: make([]float32, 0, count*c.dim)}
	for i := range c.parts {
		err := c.withPart(i, func(sheets []sheet) error {
			for _, s := range sheets {
				for turn := 0; seen[s.number] && turn < len(s.Speakers); turn++ {
					if label := c.label(s.Conversation, turn); label >= 0 {
						mine = networkRows{append(mine.Vectors, s.vector(turn)...), append(mine.Labels, label)}
					}
				}
			}
			return nil
		})
		if err != nil {
			return trainedNetwork{}, err
		}
	}
	return cluster.Combine(c.Ranks(), mine, func(byRank []networkRows) (t trainedNetwork, err error) {
		all := byRank[0]
		for _, rows := range byRank[1:] {
			all = networkRows{append(all.Vectors, rows.Vectors...), append(all.Labels, rows.Labels...)}
		}
		t.Network, t.Report, err = classifier.Train(ctx, d, all.Vectors, c.dim, all.Labels, c.classes, c.options.Network)
		return t, err
	})
}
