package ner

import (
	"errors"
	"testing"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestTheRealModelFindsPeopleWhoNeverSpeak(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	model := New(Default, Options{})
	defer model.Close()
	cases := [][2]string{
		{"I think Priyanka is right about the ice.", "I think Person 3 is right about the ice."},
		{"Thanks, Deshawn. What did priyanka say?", "Thanks, Person 4. What did Person 3 say?"},
		{"Will it float? Will thinks so.", "Will it float? Speaker 1 thinks so."},
		{"By Newton's law it falls slower on Mars than in Chicago.", "By Newton's law it falls slower on Mars than in Chicago."},
		{"Condensation makes the glass wet.", "Condensation makes the glass wet."},
	}
	lesson := people.Lesson{Speakers: []people.Speaker{{Name: "Will"}, {Name: "S02"}}}
	for _, c := range cases {
		lesson.Texts = append(lesson.Texts, c[0])
	}
	search, roster := people.NewSearch(), new(people.Roster)
	search.Add(lesson)
	found, err := search.Find(t.Context(), roster, model)
	if errors.Is(err, ErrUnavailable) {
		devicetest.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	in := search.Settle(roster, found).In(lesson)
	for _, c := range cases {
		if got := in.Text(c[0]); got != c[1] {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}

func TestAModelThatCannotBeHadStopsTheSearch(t *testing.T) {
	if _, err := people.NewSearch().Find(t.Context(), new(people.Roster), New(t.TempDir(), Options{})); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
