package exports

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func number(text string) int { return must(strconv.Atoi(text)) }

func describe(c transcript.Conversation) []string {
	lines := []string{fmt.Sprint(c.Name, c.Attributes)}
	for t, turn := range c.Turns {
		var codes []string
		for _, a := range turn.Annotations {
			codes = append(codes, fmt.Sprint(a))
		}
		slices.Sort(codes)
		lines = append(lines, fmt.Sprintln(c.Speakers[turn.Speaker], c.RoleAt(t), turn.Start, turn.End, turn.Text, turn.Label(), codes))
	}
	return lines
}

func readBack(data []byte, labels *transcript.Codebook) transcript.Conversation {
	return must(transcript.Parse(context.Background(), "any.eaf", data, transcript.Options{Codebook: labels, KeepRows: true})).Conversations[0]
}

func roundTrip(t *testing.T, info Info, r *pipeline.Result, excerpts []Excerpt) (data []byte, estimated int) {
	t.Helper()
	var out bytes.Buffer
	estimated = must(WriteELAN(&out, info, r, excerpts))
	same(t, describe(readBack(out.Bytes(), info.Labels)), describe(r.Conversation)...)

	var root node
	if err := xml.Unmarshal(out.Bytes(), &root); err != nil {
		t.Fatal(err)
	}
	times := map[string]int{}
	for _, slot := range root.all("TIME_SLOT") {
		times[slot.attr("TIME_SLOT_ID")] = number(slot.attr("TIME_VALUE"))
	}
	for _, tier := range root.all("TIER") {
		free := 0
		for _, a := range tier.all("ALIGNABLE_ANNOTATION") {
			start, end := times[a.attr("TIME_SLOT_REF1")], times[a.attr("TIME_SLOT_REF2")]
			if start < free || end <= start {
				t.Errorf("ELAN would refuse %d to %d in tier %s, which is busy until %d", start, end, tier.attr("TIER_ID"), free)
			}
			free = end
		}
	}
	return out.Bytes(), estimated
}

func TestELANReadsBackWithoutTheModelsCodes(t *testing.T) {
	r := lesson(t)
	r.Conversation.Turns[2].Annotations = nil // which the class that lists "" must not take
	book.Settle(&r.Conversation)
	data, estimated := roundTrip(t, info, r, append(excerpts, excerpts...))
	if estimated != 0 || !bytes.Contains(data, []byte(`TIER_ID="idea@Notes (mechtrace model)"`)) {
		t.Errorf("%d estimated in\n%s", estimated, data)
	}
}

func TestELANKeepsTheOrderWhateverTheTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	labels := transcript.Russ()
	for trial := range 200 {
		labels.Dimensions[0].Column = []string{"", "level"}[trial%2]
		c := transcript.Conversation{Name: "a/b", Speakers: []string{"T", "label", "Speaker 2"}}
		c.Members = []transcript.Member{{Role: transcript.Student}, {Role: transcript.Student}, {Role: transcript.Teacher}}
		time := func(turn int) float64 {
			return []float64{float64(turn), float64(turn / 4 * 4), math.NaN(), float64(random.IntN(9)) / 1000, float64(random.IntN(30))}[random.IntN(1+trial%5)]
		}
		for turn := range 1 + random.IntN(20) {
			c.Turns = append(c.Turns, transcript.Turn{Speaker: random.IntN(3), Text: strconv.Itoa(turn), Start: time(turn), End: time(turn + 3)})
			if codes := random.Uint64N(4) << random.IntN(7); codes != 0 {
				c.Turns[turn].Annotations = []transcript.Annotation{{Codes: codes}}
			}
		}
		labels.Settle(&c)
		roundTrip(t, Info{Labels: labels}, &pipeline.Result{Conversation: c}, []Excerpt{{Last: len(c.Turns) - 1}, {}})
	}
}

func TestOneMistypedTimeMovesNoOther(t *testing.T) {
	var turns []transcript.Turn
	for i, start := range []float64{10, 2000, 30, 30, 40} {
		turns = append(turns, transcript.Turn{Speaker: i % 2, Start: start, End: math.NaN()})
	}
	same(t, placeTurns(turns), interval{10000, 20000}, interval{20000, 30000}, interval{30000, 35000}, interval{35000, 40000}, interval{40000, 41000})
}

func TestATurnAlignedInELANKeepsItsNewTime(t *testing.T) {
	r := lesson(t)
	for i := range r.Conversation.Turns {
		r.Conversation.Turns[i].Start = math.NaN()
	}
	data, estimated := roundTrip(t, info, r, nil)
	if marks := bytes.Count(data, []byte(">estimated<")); estimated != 3 || marks != 3 {
		t.Errorf("%d estimated, and %d marked", estimated, marks)
	}
	turns := readBack([]byte(strings.Replace(string(data), `TIME_VALUE="0"`, `TIME_VALUE="250"`, 1)), book).Turns
	if turns[0].Start != 0.25 || !math.IsNaN(turns[1].Start) {
		t.Error(turns)
	}
}
