// Command names measures how many mentions of students survive replacing names, and what else changes.
//
//	go run ./benchmarks/names [-verdicts FILE] [-list] TRANSCRIPTS...
//
// A mention is a word with a capital that is part of some student's speaker label, and that the transcripts do not
// often write in lower case. (A label that ends in a comma, as TalkMoves' "Well," does, is stray speech.) It
// runs twice: as the files are, and with codes in the place of the speakers.
package main

import (
	"context"
	"encoding/gob"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/transcript"
)

// remembering keeps a model's verdicts between runs.
type remembering struct {
	people.Model
	verdicts map[people.Mention]people.Verdict
	asked    int
}

func (r *remembering) Recognize(ctx context.Context, mentions []people.Mention) (all []people.Verdict, err error) {
	r.asked += len(mentions)
	fresh := slices.DeleteFunc(slices.Clone(mentions), func(m people.Mention) bool { _, known := r.verdicts[m]; return known })
	verdicts, err := r.Model.Recognize(ctx, fresh)
	for i, v := range verdicts {
		r.verdicts[fresh[i]] = v
	}
	for _, m := range mentions {
		all = append(all, r.verdicts[m])
	}
	return all, err
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func main() {
	cache := flag.String("verdicts", "", "keep the model's verdicts in this file")
	list := flag.Bool("list", false, "list the words that survive and the others that change")
	flag.Parse()
	ctx := context.Background()
	model := &remembering{Model: ner.New(ner.Default, ner.Options{}), verdicts: map[people.Mention]people.Verdict{}}
	if file, err := os.Open(*cache); err == nil {
		must(0, gob.NewDecoder(file).Decode(&model.verdicts))
	}
	var lessons, coded []people.Lesson
	students, capitals := map[string]bool{}, map[string]int{}
	for _, file := range must(transcript.Read(ctx, flag.Args(), transcript.Options{KeepRows: true})) {
		for _, c := range file.Conversations {
			l := people.Lesson{File: c.Name, Titles: []string{c.Name}}
			for i, name := range c.Speakers {
				l.Speakers = append(l.Speakers, people.Speaker{Name: name, Role: string(c.Members[i].Role)})
				for _, word := range wordsOf(strings.ToLower(name)) {
					if c.Members[i].Role == transcript.Student && !strings.HasSuffix(name, ",") && len(word) > 2 && !people.NamesNobody(word) {
						students[word] = true
					}
				}
			}
			for _, turn := range c.Turns {
				l.Texts = append(l.Texts, turn.Text)
				for _, word := range wordsOf(turn.Text) {
					capitals[strings.ToLower(word)] += map[bool]int{true: 1, false: -2}[word != strings.ToLower(word)]
				}
			}
			lessons = append(lessons, l)
			l.Speakers = nil
			for i := range c.Speakers {
				l.Speakers = append(l.Speakers, people.Speaker{Name: fmt.Sprintf("S%02d", i+1)})
			}
			coded = append(coded, l)
		}
	}
	isMention := func(word string) bool {
		lower := strings.ToLower(word)
		return word != lower && students[lower] && capitals[lower] > 0
	}
	measure(ctx, "as they are", lessons, model, isMention, *list)
	measure(ctx, "speakers as codes", coded, model, isMention, *list)
	measure(ctx, "as they are, no model", lessons, nil, isMention, false)
	measure(ctx, "speakers as codes, no model", coded, nil, isMention, false)
	fmt.Printf("the model was asked about %d mentions in the two runs\n", model.asked)
	if *cache != "" {
		must(0, gob.NewEncoder(must(os.Create(*cache))).Encode(model.verdicts))
	}
}

func measure(ctx context.Context, title string, lessons []people.Lesson, model people.Model, isMention func(string) bool, list bool) {
	search, roster := people.NewSearch(), new(people.Roster)
	for _, l := range lessons {
		search.Add(l)
	}
	candidates := must(search.Find(ctx, roster, model))
	names := search.Settle(roster, candidates)
	var mentions, survive, others, change int
	survivors, changed := map[string]int{}, map[string]int{}
	for _, l := range lessons {
		in := names.In(l)
		for _, text := range l.Texts {
			left := map[string]int{}
			for _, word := range wordsOf(in.Text(text)) {
				left[word]++
			}
			for _, word := range wordsOf(text) {
				if left[word]--; isMention(word) {
					if mentions++; left[word] >= 0 {
						survive, survivors[word] = survive+1, survivors[word]+1
					}
				} else if others++; left[word] < 0 {
					change, changed[word] = change+1, changed[word]+1
				}
			}
		}
	}
	fmt.Printf("%s: %d of %d mentions survive (%.2f%%); %d of %d other words change (%.3f%%), names of people who never speak among them\n",
		title, survive, mentions, 100*float64(survive)/float64(mentions), change, others, 100*float64(change)/float64(others))
	if list {
		left := map[string]int{}
		for _, c := range candidates {
			if !c.Replace {
				left[c.Name] = c.Mentions
			}
		}
		fmt.Printf("  survive: %s\n  change: %s\n  listed and left: %s\n", byCount(survivors), byCount(changed), byCount(left))
	}
}

func byCount(counts map[string]int) string {
	all := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(all, func(a, b string) int { return counts[b] - counts[a] })
	for i, word := range all {
		all[i] = fmt.Sprint(word, ":", counts[word])
	}
	return strings.Join(all, " ")
}
