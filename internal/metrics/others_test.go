package metrics

import "testing"

func TestAVideoIsCountedNowhere(t *testing.T) {
	a := NewAccumulator(Options{Classes: []string{"none", "some"}, StudentsOnly: true})
	err := a.Add(Conversation{
		Members: []string{"Ann", "Bo", "Video"}, Others: []bool{false, false, true},
		Speakers: []int{0, 1, 2, 0, 2}, Teachers: []bool{false, false, true, false, true}, Labels: []int{1, 0, 1, 0, -1},
		Evidence: []float64{0.4, 0.6, 0, 0.2, 0}, Predicted: []int{0, 1, 0, 0, 0},
		Reasoning: []float64{0.5, 0.5, 0, 0.5, 0.5, 0, 0.5, 0.5, 0, 0.5, 0.5, 0, 0.5, 0.5, 0},
	})
	if err != nil {
		t.Fatal(err)
	}
	if expect(t, "AUC", a.Estimates().Classifier.AUC, new(0.5)); a.Labelled() != 3 || len(a.members) != 2 {
		t.Errorf("%d turns are labelled, and the members are %+v", a.Labelled(), a.members)
	}
}
