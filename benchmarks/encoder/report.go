package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
)

const (
	leastCosine         = 0.9999
	leastMeanCosineInt8 = 0.998
)

// report prints each contender's median run, and fails if one disagrees with the first.
func report(results map[string][]result, ids [][]int32) (err error) {
	median := func(contender string) result {
		runs := results[contender]
		slices.SortFunc(runs, func(a, b result) int { return cmp.Compare(a.Seconds, b.Seconds) })
		return runs[len(runs)/2]
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tseconds\tCPU seconds\tturns/s\tspeed over\tmean cosine\tlowest\tpeak MB\tfrom the cache (s)")
	for _, contender := range *names {
		r, peer := median(contender), (*names)[0]
		if isInt8(contender) && results["onnx-int8"] != nil {
			peer = "onnx-int8"
		}
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.0f\t%s: %.2f\t", contender, r.Seconds, r.cpu.Seconds(), float64(len(ids))/r.Seconds, peer, median(peer).Seconds/r.Seconds)
		if isAnalysis(contender) {
			fmt.Fprintf(table, "\t\t\t%.2f\n", r.Again)
			continue
		}
		mean, lowest := cosines(r.vectors, median((*names)[0]).vectors, len(ids))
		fmt.Fprintf(table, "%.7f\t%.7f\t%.0f\t", mean, lowest, r.PeakMB)
		if r.Again > 0 {
			fmt.Fprintf(table, "%.2f", r.Again)
		}
		fmt.Fprintln(table)
		switch {
		case r.IDs != nil && !slices.EqualFunc(r.IDs, ids, slices.Equal):
			err = errors.Join(err, fmt.Errorf("%s has other token ids", contender))
		case contender == "onnx-int8":
		case isInt8(contender) && !(mean >= leastMeanCosineInt8), !isInt8(contender) && !(lowest >= leastCosine):
			err = errors.Join(err, fmt.Errorf("%s does not agree with %s", contender, (*names)[0]))
		}
	}
	return errors.Join(table.Flush(), err)
}

func cosines(a, b []float32, texts int) (mean, lowest float64) {
	width, lowest := len(a)/texts, 1.0
	for first := 0; first < len(a); first += width {
		var cosine float64
		for i := first; i < first+width; i++ {
			cosine += float64(a[i]) * float64(b[i])
		}
		mean, lowest = mean+cosine/float64(texts), min(lowest, cosine)
	}
	return mean, lowest
}
