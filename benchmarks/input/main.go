// Command input times the transcript reader beside pandas, on CSV files of growing size and on workbooks.
//
//	go run ./benchmarks/input [--python PYTHON] [--rows 100000,1000000] [--talkmoves DIR]
//
// PYTHON must have the packages of requirements.txt. Each reading has a process of its own, so that its peak
// memory is its own; that figure needs Linux.
package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/transcript"
)

//go:embed pandas_reader.py
var peerScript string

var (
	python    = pflag.String("python", "", "the Python that runs pandas; without it, only mechtrace is timed")
	sizes     = pflag.IntSlice("rows", []int{100_000, 1_000_000}, "the rows of each CSV file")
	talkMoves = pflag.String("talkmoves", "", "a copy of TalkMoves: a folder of workbooks with its codebook.json")
	one       = pflag.String("read", "", "read just this path, and print seconds, turns and peak MB")
)

func main() {
	pflag.Parse()
	run := compareAll
	if *one != "" {
		run = readOne
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "input:", err)
		os.Exit(1)
	}
}

func compareAll() error {
	dir, err := os.MkdirTemp("", "mechtrace-input")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("| input | turns | mechtrace | pandas |\n|---|---|---|---|")
	for _, rows := range *sizes {
		path := filepath.Join(dir, "rows.csv")
		size, err := writeCSV(path, rows)
		if err == nil {
			err = compare(fmt.Sprintf("CSV, %d rows, %d MB", rows, size>>20), path)
		}
		if err != nil {
			return err
		}
	}
	if *talkMoves == "" {
		return nil
	}
	return compare("TalkMoves", *talkMoves)
}

type result struct {
	seconds       float64
	turns, peakMB int
}

func (r result) String() string {
	if r.turns == 0 {
		return "not run"
	}
	return fmt.Sprintf("%.2f s, %d MB", r.seconds, r.peakMB)
}

func compare(name, path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var ours, theirs result
	if err := ours.measure(self, "--read", path); err != nil {
		return err
	}
	if *python != "" {
		if err := theirs.measure(*python, "-c", peerScript, path); err != nil {
			return err
		}
		if ours.turns != theirs.turns {
			return fmt.Errorf("%s: mechtrace found %d turns and pandas %d", name, ours.turns, theirs.turns)
		}
	}
	fmt.Printf("| %s | %d | %v | %v |\n", name, ours.turns, ours, theirs)
	return nil
}

func (r *result) measure(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(out), &r.seconds, &r.turns, &r.peakMB)
	}
	return err
}

func readOne() (err error) {
	book := transcript.Russ()
	if filepath.Ext(*one) != ".csv" {
		if book, err = transcript.LoadCodebook(filepath.Join(*one, "codebook.json")); err != nil {
			return err
		}
	}
	start := time.Now()
	files, err := transcript.Read(context.Background(), []string{*one}, transcript.Options{Codebook: book})
	if err != nil {
		return err
	}
	seconds, turns := time.Since(start).Seconds(), 0
	for _, f := range files {
		for _, c := range f.Conversations {
			turns += len(c.Turns)
		}
	}
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var peakKB int
	_, _ = fmt.Sscan(line, &peakKB)
	fmt.Println(seconds, turns, peakKB>>10)
	return nil
}

// writeCSV writes conversations of 1,000 rows among four speakers, with times, labels and quoted text.
func writeCSV(path string, rows int) (size int, err error) {
	f, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w, random := bufio.NewWriter(f), rand.New(rand.NewPCG(1, 2))
	speakers := []string{"Zoë Park", "Ibrahim", "Mei", "Teacher"}
	words := strings.Fields("the gas expands, so it does work and cools because molecules push air back why is can cold? I think that it’s")
	size, _ = w.WriteString("conversation,time,speaker,text,label\n")
	for i := range rows {
		text := make([]string, 3+random.IntN(16))
		for j := range text {
			text[j] = words[random.IntN(len(words))]
		}
		second := i % 1000 * 3
		n, _ := fmt.Fprintf(w, "lesson %d,%d:%02d,%s,\"%s\",%d\n", i/1000, second/60, second%60, speakers[random.IntN(len(speakers))], strings.Join(text, " "), random.IntN(8))
		size += n
	}
	return size, errors.Join(w.Flush(), f.Close())
}
