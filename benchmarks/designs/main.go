// Command designs simulates studies on real lessons, and prints how often the intervals of docs/method.md miss.
package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/stats/statstest"
)

const introduction = `Usage: go run ./benchmarks/designs [flags] turns.csv

Simulates studies on the labelled students' turns of a turns.csv that analyze wrote, by a model that did not train on them.`

func main() { cli.Main("designs", run) }

func run(_ context.Context, console *cli.Console, args []string) error {
	flags := cli.NewFlags("designs")
	trials := flags.Int("trials", 2000, "the number of studies for each figure")
	if err := cli.Parse(console, flags, introduction, args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return cli.Usagef("name one turns.csv")
	}
	lessons, err := read(flags.Arg(0))
	if err != nil {
		return err
	}
	random, out := rand.New(rand.NewPCG(1, 0)), console.Out
	show := func(c statstest.Count) string {
		return fmt.Sprintf("%.1f (%d%%)", c.Rate(), 100*c.Given / *trials)
	}
	type sample struct {
		name  string
		label statstest.Sampler
	}
	fmt.Fprintf(out, "%d lessons, with a share of %.3f. Each cell has the misses in 100 intervals, and how often one was given.\n", len(lessons), statstest.Share(lessons...))
	fmt.Fprintln(out, "\n| labels | the corpus's share |\n|---|---|")
	for _, s := range []sample{
		{"1% of turns", statstest.Turns(0.01)}, {"7% of turns", statstest.Turns(0.07)}, {"half the turns", statstest.Turns(0.5)}, {"7% of rows", statstest.Rows(0.07)},
		{"6% of lessons", statstest.Lessons(0.06, math.MaxInt)}, {"10% of lessons", statstest.Lessons(0.1, math.MaxInt)}, {"25% of lessons", statstest.Lessons(0.25, math.MaxInt)},
		{"half the lessons", statstest.Lessons(0.5, math.MaxInt)}, {"90% of lessons", statstest.Lessons(0.9, math.MaxInt)},
		{"4 turns of each lesson", statstest.Lessons(1, 4)}, {"15 turns of 20% of lessons", statstest.Lessons(0.2, 15)},
	} {
		fmt.Fprintf(out, "| %s | %s |\n", s.name, show(statstest.Corpus(random, lessons, s.label, *trials)))
	}
	fmt.Fprintln(out, "\n| condition dealt to | labels | clusters | difference | general interval |\n|---|---|---|---|---|")
	for _, design := range []struct {
		name string
		statstest.Study
	}{{"lessons", statstest.Study{MostLessons: 1}}, {"classes", statstest.Study{MostLessons: 6}}, {"lessons within classes", statstest.Study{MostLessons: 6, Paired: true}}} {
		for _, s := range []sample{{"all", statstest.Turns(1)}, {"20% of turns", statstest.Turns(0.2)}, {"20% of rows", statstest.Rows(0.2)}, {"half the lessons", statstest.Lessons(0.5, math.MaxInt)}} {
			for _, design.Clusters = range []int{6, 10, 20, 40} {
				design.Label = s.label
				differences, general := design.Run(random, lessons, *trials)
				fmt.Fprintf(out, "| %s | %s | %d | %s | %s |\n", design.name, s.name, design.Clusters, show(differences), show(general))
			}
		}
	}
	fmt.Fprintln(out, "\n| 20 clusters | how often the planned difference is found with the planned labels |\n|---|---|")
	for _, s := range []statstest.Study{{Clusters: 20, MostLessons: 1}, {Clusters: 20, MostLessons: 6}, {Clusters: 20, MostLessons: 6, Paired: true}} {
		fmt.Fprintf(out, "| of up to %d lessons, paired %v | %.2f |\n", s.MostLessons, s.Paired, s.Power(random, lessons, *trials))
	}
	fmt.Fprintln(out, "\n| lessons | the model's kappa |\n|---|---|")
	for _, n := range []int{6, 10, 25, 40} {
		fmt.Fprintf(out, "| %d | %s |\n", n, show(statstest.Kappa(random, lessons, n, *trials)))
	}
	return nil
}

func read(path string) (lessons []statstest.Lesson, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil || len(rows) < 2 || !slices.Contains(rows[0], "p_evidence") {
		return nil, fmt.Errorf("%s is not a turns.csv (%v)", path, err)
	}
	last := ""
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		number := func(name string) float64 {
			value, _ := strconv.ParseFloat(cell(name), 64) // analyze wrote it
			return value
		}
		if cell("role") != "student" || cell("label") == "" {
			continue
		}
		if cell("conversation") != last {
			lessons, last = append(lessons, nil), cell("conversation")
		}
		turn := statstest.Turn{F: number("p_evidence"), Label: int(min(number("label"), 1)), Rows: 1 + int(number("last_row")-number("first_row"))}
		lessons[len(lessons)-1] = append(lessons[len(lessons)-1], turn)
	}
	return lessons, nil
}
