package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/testing/workload"
)

// The made-up codebook has as many codes as TalkMoves' for students and for teachers, beside the evidence.
const studentsCodes, teachersCodes = 3, 6

// timeJudge learns from texts, vectors and labels, up to the feedback for the switching model, with compiling included.
func timeJudge(ctx context.Context, d *device.Device) (any, error) {
	const lessonTurns = 500
	lessons := make([]judge.Conversation, 1+20) // the first is held out
	if d.Name() == device.CUDA {
		lessons = make([]judge.Conversation, 1+1_000_000/lessonTurns)
	}
	parallel.Each(len(lessons), func(i int) { lessons[i] = madeUpLesson(uint64(i), lessonTurns) })
	var codes []judge.Code
	for k := range studentsCodes + teachersCodes {
		codes = append(codes, judge.Code{Students: k < studentsCodes, Teachers: k >= studentsCodes})
	}
	start := time.Now()
	fitted, err := judge.Fit(ctx, d, lessons[1:], 2, judge.Options{Codes: codes})
	if err == nil {
		err = fitted.EachPrediction(func(int, judge.Prediction) {})
	}
	if err != nil {
		return nil, err
	}
	seconds := time.Since(start).Seconds()
	p, err := fitted.Model.Predict(&lessons[0])
	var right, labels float64
	for k, code := range p.Codes {
		for turn, predicted := range code.Predicted {
			if lessons[0].Codes[k][turn] == 1 && !math.IsNaN(code.Probability[turn]) {
				if labels++; predicted {
					right++
				}
			}
		}
	}
	return map[string]any{"turns": (len(lessons) - 1) * lessonTurns, "seconds": seconds, "held_out_recall": right / labels}, err
}

// madeUpLesson has words whose frequencies fall as in speech. A code mostly shows in a word, and the evidence in the vector.
func madeUpLesson(seed uint64, turns int) judge.Conversation {
	random := rand.New(rand.NewPCG(seed, 4))
	zipf := rand.NewZipf(random, 1.2, 3, 20_000)
	c := judge.Conversation{Members: []judge.Member{{Teacher: true}, {}, {}, {}}, Codes: make([][]int8, studentsCodes+teachersCodes)}
	for range turns {
		words := make([]string, 1+int(math.Exp(1.8+random.NormFloat64())))
		for i := range words {
			words[i] = fmt.Sprint("w", zipf.Uint64())
		}
		code, label := random.IntN(2*len(c.Codes)), random.IntN(10)/9
		for k := range c.Codes {
			if c.Codes[k] = append(c.Codes[k], 0); k == code {
				c.Codes[k][len(c.Texts)] = 1
			}
		}
		if random.Float64() < 0.8 {
			words[random.IntN(len(words))] = fmt.Sprint("cue", code)
		}
		for j := range workload.Dim {
			c.Vectors = append(c.Vectors, float32(random.NormFloat64()+float64(label*(j%8/7)))/12)
		}
		c.Speakers, c.Texts, c.Labels = append(c.Speakers, max(random.IntN(7)-3, 0)), append(c.Texts, strings.Join(words, " ")), append(c.Labels, label)
	}
	return c
}
