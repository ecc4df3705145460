//go:build unix

package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

const goldenFolder = "../../../engine/enginetest/testdata"

type golden struct {
	Train     string
	ELBO      []float64
	Posterior map[string]struct {
		Group   [][]float64
		Members map[string][][]float64
	}
}

// The engines are held to all the reference values. This holds the way from flags and files to CSV to them too.
func TestTheCommandsGiveTheReferenceValues(t *testing.T) {
	slow(t)
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(goldenFolder, "*.json"))
	if len(files) != 8 {
		t.Fatalf("found %d reference files", len(files))
	}
	for _, file := range files {
		var want golden
		check(t, json.Unmarshal(contentOf(t, file), &want))
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			checkGolden(t, want, device.CPU)
			if strings.HasSuffix(file, "-15.json") {
				checkGolden(t, want, devicetest.XLA(t, device.F64).Name())
			}
		})
	}
}

func checkGolden(t *testing.T, want golden, backend string) {
	out, args := t.TempDir(), strings.Fields(want.Train)
	model, on := filepath.Join(out, "model.mt"), []string{"--backend", backend, "--precision", "f64"}
	train := command(t, "train", slices.Concat(args, on, []string{"--json", "--out", model})...)
	analyze := command(t, "analyze", slices.Concat(args[:5], on, []string{"--model", model, "--out", out})...)
	train.Dir, analyze.Dir = goldenFolder, goldenFolder
	wantELBOs(t, reportOf(t, train).ELBO, want.ELBO, 1e-6)
	succeed(t, analyze)

	near := func(row map[string]string, column string, want float64) {
		if got, err := strconv.ParseFloat(row[column], 64); err != nil || !(math.Abs(got-want) <= 1e-6) {
			t.Fatalf("%s on %s is %q, want %v, in %v", column, backend, row[column], want, row)
		}
	}
	cells := 0
	for _, row := range rowsOf(t, filepath.Join(out, "turns.csv")) {
		turn, _ := strconv.Atoi(row["turn"])
		conversation := want.Posterior[row["conversation"]]
		if group := conversation.Group[turn-1]; len(group) == 2 {
			near(row, "p_group", group[1])
		} else if row["p_group"] != "" {
			t.Fatalf("a model with no group gave %v", row)
		}
		cells += len(conversation.Members)
	}
	states := rowsOf(t, filepath.Join(out, "states.csv"))
	for _, row := range states {
		turn, _ := strconv.Atoi(row["turn"])
		for k, state := range []string{"S0", "S1", "T0", "T1"} {
			near(row, state, want.Posterior[row["conversation"]].Members[row["speaker"]][turn-1][k])
		}
	}
	if cells == 0 || len(states) != cells {
		t.Errorf("states.csv has %d rows, want %d", len(states), cells)
	}
}

func wantELBOs(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	if len(want) == 0 || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance*math.Abs(b) }) {
		t.Errorf("the ELBOs are %v, want %v", got, want)
	}
}

func rowsOf(t *testing.T, path string) (rows []map[string]string) {
	records, err := csv.NewReader(bytes.NewReader(contentOf(t, path))).ReadAll()
	check(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}
