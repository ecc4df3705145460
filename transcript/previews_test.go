package transcript

import (
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
)

func TestOurOwnFilesAreNotReadTwice(t *testing.T) {
	const header = "conversation,turn,speaker,start,text,label,role\n"
	const preview, other = header + "lesson,1,A,,x y,,student\nlesson,2,B,,z,3,student\n", "old,1,A,,w,,student\n"
	for _, c := range []struct{ name, saved, want, warning string }{
		{"a.csv", preview, "lesson", "saved preview repeats other files"},
		{"lesson.csv", "\ufeff" + strings.ReplaceAll(preview, ",", ";"), "lesson", "passed over"},
		{"z.txt", strings.ReplaceAll(preview, "lesson", "renamed"), "lesson", "passed over"},
		{"a.csv", strings.Replace(preview, "x y", "corrected", 1), "lesson", "passed over"},
		{"a.csv", header + other, "old lesson", ""},
		{"a.csv", preview + other, "lesson old lesson (2)", "count twice"},
		{"a.csv", "conversation,turn,first_row,speaker,text,dimension,Al,Bo\nlesson,1,1,A,x,russ,1,2", "lesson", "results of mechtrace"},
	} {
		var names []string
		warnings := ""
		files, err := Read(t.Context(), []string{folder(t, map[string]string{"lesson.txt": "A: x\nA: y\nB: z", c.name: c.saved})}, Options{Warn: func(w error) { warnings += setting.ForCommand(w) }})
		for _, f := range files {
			for _, conversation := range f.Conversations {
				names = append(names, conversation.Name)
			}
		}
		if got := strings.Join(names, " "); err != nil || got != c.want || !strings.Contains(warnings, c.warning) {
			t.Errorf("beside %q: got %q, %v, with %q", c.saved, got, err, warnings)
		}
	}
}
