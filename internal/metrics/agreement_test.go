package metrics

import (
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/transcript"
)

// rated makes a conversation about a topic, with a set of codes for each turn.
func rated(name, topic string, codes ...uint64) transcript.Conversation {
	c := transcript.Conversation{Name: name, Speakers: []string{"Ada", "Bo"}}
	for t, set := range codes {
		c.Turns = append(c.Turns, transcript.Turn{Speaker: t % 2, Text: fmt.Sprint("It's ", topic, " ", t), Label: bits.Len64(set) - 1, Codes: set})
	}
	return c
}

func TestAgreement(t *testing.T) {
	a := Rater{"a", []transcript.Conversation{rated("ice-a", "ice", 1, 2, 0b1010, 1, 0), rated("fog-a", "fog", 0b0011, 8, 1, 0, 1)}}
	b := Rater{"b", []transcript.Conversation{rated("fog-b", "fog", 2, 1, 1, 2, 2), rated("ice-b", "ice", 1, 2, 8, 1, 0)}}
	b.Conversations[0].Turns[0].Text, b.Conversations[0].Speakers = "it’s  FOG 0.", []string{"Speaker 1", "Speaker 2"}
	got, err := Agree(a, b, fourClasses, 0)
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
		`a holds 2 conversations and b holds 1 (b has none named "fog")`:      {{ice, fog}, {ice}},
		`(a has none named "ice")`:                                            {{fog}, {ice, fog}},
		`turn 1 is "Ada: It's ice 0" in a but "Ada: It's fog 0" in b`:         {{ice}, {fog}},
		`turn 3 is "Ada: It's ice 2" in a but "Bo: It's ice 2" in b`:          {{ice}, {otherSpeaker}},
		`turn 1 is "Ada: ...very very very very very cold 0" in a but "Ada: `: {{long("cold")}, {long("wet")}},
		"a has 3 turns but b has 2":                                           {{ice}, {rated("ice", "ice", 1, 2)}},
		"no turn is labelled in both a and b":                                 {{ice}, {rated("ice", "ice", 0, 0, 0)}},
		"not one of the codebook's 4 classes":                                 {{ice}, {rated("ice", "ice", 1, 16, 1)}},
	} {
		if _, err := Agree(Rater{"a", copies[0]}, Rater{"b", copies[1]}, fourClasses, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
