package metrics

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/transcript"
)

// rated makes a conversation about a topic, with a set of codes for each turn.
func rated(name, topic string, codes ...uint64) transcript.Conversation {
	c := transcript.Conversation{Name: name, Speakers: []string{"Ada", "Bo"}, Members: slices.Repeat([]transcript.Member{{Role: transcript.Student}}, 2)}
	for t, set := range codes {
		c.Turns = append(c.Turns, transcript.Turn{Speaker: t % 2, Text: fmt.Sprint("It's ", topic, " ", t), Codes: set})
		if set != 0 {
			c.Turns[t].Annotations = []transcript.Annotation{{Codes: set}}
		}
	}
	return c
}

func TestAgreement(t *testing.T) {
	a := Rater{"a", []transcript.Conversation{rated("ice-a", "ice", 1, 2, 0b1010, 1, 0), rated("fog-a", "fog", 0b0011, 8, 1, 0, 1)}}
	b := Rater{"b", []transcript.Conversation{rated("fog-b", "fog", 2, 1, 1, 2, 2), rated("ice-b", "ice", 1, 2, 8, 1, 0)}}
	b.Conversations[0].Turns[0].Text, b.Conversations[0].Speakers = "it’s  FOG 0.", []string{"Speaker 1", "Speaker 2"}
	got, err := Agree([]Rater{a, b}, ladderOfFour(), 0)
	if err != nil {
		t.Fatal(err)
	}
	// The highest codes are 0 1 3 0 1 3 0 0 and 0 1 3 0 1 0 0 1: chance agreement is (16 + 6 + 2) / 64.
	expect(t, "accuracy", got.Highest.Accuracy, new(0.75))
	expect(t, "kappa", got.Highest.Kappa, new((0.75-0.375)/(1-0.375)))
	// Code 1 was given to turns 2, 3 and 5, and to turns 2, 5 and 8. Code 2 was never given.
	expect(t, "kappa of code 1", got.Codes[1].Kappa, new((0.75-34.0/64)/(1-34.0/64)))
	expect(t, "kappa of code 0", got.Codes[0].Kappa, new(0.5))
	expect(t, "kappa of code 2", got.Codes[2].Kappa, nil)
	if got.LabelledTurns != 8 || got.OneRaterTurns != 1 || got.Turns != 10 {
		t.Errorf("counts %+v, %d", got.Counts, got.OneRaterTurns)
	}
	expectFile(t, "testdata/agreement.txt", written(t, got.WriteText))
	expectVersion1(t, "testdata/agreement-v1.json", written(t, got.WriteJSON))
}

func TestAgreementNeedsTheSameTurns(t *testing.T) {
	ice, fog := rated("ice", "ice", 1, 2, 1), rated("fog", "fog", 1, 2)
	long := func(ending string) transcript.Conversation {
		return rated("ice", strings.Repeat("very ", 30)+ending, 1)
	}
	otherSpeaker := rated("ice", "ice", 1, 2, 1)
	otherSpeaker.Turns[2].Speaker = 1
	for want, copies := range map[string][2][]transcript.Conversation{
		`turn 1 is "Ada: It's ice 0" in a but "Ada: It's fog 0" in b`:         {{ice}, {fog}},
		`turn 3 is "Ada: It's ice 2" in a but "Bo: It's ice 2" in b`:          {{ice}, {otherSpeaker}},
		`turn 1 is "Ada: ...very very very very very cold 0" in a but "Ada: `: {{long("cold")}, {long("wet")}},
		"a has 3 turns but b has 2":                                           {{ice}, {rated("ice", "ice", 1, 2)}},
		"no turn is labelled in both a and b":                                 {{ice}, {rated("ice", "ice", 0, 0, 0)}},
		"not one of the codebook's 4 classes":                                 {{ice}, {rated("ice", "ice", 1, 16, 1)}},
	} {
		if _, err := Agree([]Rater{{"a", copies[0]}, {"b", copies[1]}}, ladderOfFour(), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func ladderOfFour() *transcript.Codebook {
	book := transcript.NewPlainCodebook("")
	for _, name := range fourClasses {
		book.Dimensions[0].Classes = append(book.Classes(), transcript.Class{Name: name})
	}
	return book
}

// The expected values are those of krippendorff 0.9.0 and of scikit-learn.
func TestThreeRatersWithGaps(t *testing.T) {
	var raters []Rater
	for i, row := range []string{"0123-10230-1220013-0", "0-23110200-12-001310", "1120-1-2303122-0-3--"} {
		var codes []uint64
		for _, digit := range row {
			if codes = append(codes, 0); digit != '-' {
				codes[len(codes)-1] = 1 << (digit - '0')
			}
		}
		raters = append(raters, Rater{fmt.Sprint(i), []transcript.Conversation{rated("ice", "ice", codes...), rated(fmt.Sprint("own", i), fmt.Sprint("own", i), 1, 2)}})
	}
	got, err := Agree(raters, ladderOfFour(), 0)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "alpha", got.Highest.Alpha, new(0.8213802435723951))
	for class, want := range []float64{0.7155172413793103, 0.8823529411764706, 1, 0.6691729323308271} {
		expect(t, fmt.Sprint("alpha of code ", class), got.Dimensions[0].Codes[class].Alpha, &want)
	}
	for pair, want := range []float64{0.9056603773584906, 0.7936507936507936, 0.6333333333333333} {
		expect(t, fmt.Sprint("kappa of pair ", pair), got.Highest.Pairs[pair].Kappa, &want)
	}
	if got.OneRaterTurns != 3+6 || len(got.Disagreements) != 3 || got.Disagreements[1].Turn != 3 {
		t.Errorf("%d turns had one rater, and the disagreements are %v", got.OneRaterTurns, got.Disagreements)
	}
}

func TestTeachersRowsAreNoAgreement(t *testing.T) {
	c := rated("ice", "ice", make([]uint64, 8)...)
	c.Members = []transcript.Member{{Role: transcript.Teacher}, {Role: transcript.Student}}
	for turn := range c.Turns {
		// The teacher's rows are class 0 to both. The students' are 1 1 2 2 and 1 2 1 2.
		ann, bo := uint64(1), uint64(1)
		if turn%2 == 1 {
			ann, bo = 2<<(turn/4), 2<<(turn/2%2)
		}
		c.Turns[turn].Annotations = []transcript.Annotation{{Coder: "Ann", Codes: ann}, {Coder: "Bo", Codes: bo}, {Coder: transcript.Settled, Codes: 8}}
	}
	got, err := Agree(RatersOf([]transcript.Conversation{c}, ladderOfFour()), ladderOfFour(), 0)
	if err != nil {
		t.Fatal(err)
	}
	if expect(t, "kappa", got.Highest.Kappa, new(0.0)); got.LabelledTurns != 4 || len(got.Raters) != 2 {
		t.Errorf("%v were compared on %d turns", got.Raters, got.LabelledTurns)
	}
}
