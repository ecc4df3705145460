package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project"
)

func TestAnUploadInAnotherLanguageIsWarnedOf(t *testing.T) {
	a := start(t, project.Config{})
	for text, want := range map[string]bool{
		"El agua se evapora porque las moléculas más rápidas escapan.": true,
		"The water dries up because the fastest molecules escape.":     false,
	} {
		answer := a.call("POST conversations", file{name: "water.csv", content: "speaker,text\nAna," + text + "\n"}, http.StatusCreated)
		if strings.Contains(answer, "reads only English") != want {
			t.Errorf("%s: %s", text, answer)
		}
	}
}
