package pipeline

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript"
)

func TestTheStarterWarnsOnceOfAnotherLanguage(t *testing.T) {
	english := must(Example())(t).Conversations
	spanish := transcript.Conversation{Name: "agua", Speakers: []string{"Ana"}, Members: []transcript.Member{{Role: transcript.Student}}, Turns: []transcript.Turn{
		{Text: "El agua se evapora porque las moléculas más rápidas escapan."},
	}}
	for want, conversations := range [][]transcript.Conversation{english, {english[0], spanish, spanish}} {
		var warnings []string
		options := AnalyzeOptions{Runtime: Runtime{Memory: 1, Warn: func(w error) { warnings = append(warnings, setting.ForCommand(w)) }}}
		analyzeAll(t, devicetest.CPU(t), must(BuiltinStarter())(t), Data{Conversations: conversations}, options)
		warnings = slices.DeleteFunc(warnings, func(w string) bool { return !strings.Contains(w, encoder.Multilingual) })
		if len(warnings) != want || want > 0 && !strings.Contains(warnings[0], `English: 2, such as "agua"`) {
			t.Errorf("warnings: %q", warnings)
		}
	}
}

func TestRealEnglishRaisesNoAlarm(t *testing.T) {
	const folder = "../../shared/data/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("there is no copy of TalkMoves and DeliData")
	}
	for _, keepRows := range []bool{false, true} {
		data := Data{Paths: []string{folder + "talkmoves/train", folder + "talkmoves/test", folder + "delidata/delidata.csv"}}
		data.Read.KeepRows = keepRows
		read := 0
		err := data.each(t.Context(), func(c transcript.Conversation) error {
			if read++; words.NotEnglish(textsOf(c)) {
				t.Errorf("%s is taken for another language: %.300q", describe(c), strings.Join(textsOf(c), "|"))
			}
			return nil
		})
		if err != nil || read < 691 {
			t.Errorf("read %d conversations: %v", read, err)
		}
	}
}
