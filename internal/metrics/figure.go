// Package metrics measures a model's results against human labels, compares two raters, and picks
// the moments of a conversation. docs/method.md defines the measures.
package metrics

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
)

// Figure is a value, perhaps with a 95% interval, or else the reason why there is no value.
// In JSON it is {"value": 0.4, "interval": [0.3, 0.5]} or {"value": null, "undefined": "why"}.
type Figure struct {
	Value    float64     // meaningless unless Defined
	Interval *[2]float64 // nil if there is none
	Reason   string      // empty if Defined
}

// Of returns the figure with that value, which is undefined if the value is not finite.
func Of(value float64) Figure {
	if !finite(value) {
		return Undefined("the result is not a finite number")
	}
	return Figure{Value: value}
}

// Undefined returns a figure that has no value. The reason is a lower-case clause.
func Undefined(reason string) Figure { return Figure{Reason: reason} }

// Defined reports whether f has a value.
func (f Figure) Defined() bool { return f.Reason == "" }

// Or returns f's value, or the fallback if it has none.
func (f Figure) Or(fallback float64) float64 {
	if !f.Defined() {
		return fallback
	}
	return f.Value
}

// String gives "0.412 [0.380, 0.455]", "0.412" or "undefined".
func (f Figure) String() string {
	switch {
	case !f.Defined():
		return "undefined"
	case f.Interval == nil:
		return threeDecimals(f.Value)
	}
	return fmt.Sprintf("%s [%s, %s]", threeDecimals(f.Value), threeDecimals(f.Interval[0]), threeDecimals(f.Interval[1]))
}

func threeDecimals(v float64) string {
	if math.Abs(v) < 0.0005 {
		v = 0 // not "-0.000"
	}
	return fmt.Sprintf("%.3f", v)
}

type figureJSON struct {
	Value     *float64    `json:"value"`
	Interval  *[2]float64 `json:"interval,omitempty"`
	Undefined string      `json:"undefined,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Defined() {
		return json.Marshal(figureJSON{Undefined: f.Reason})
	}
	return json.Marshal(figureJSON{Value: &f.Value, Interval: f.Interval})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Figure) UnmarshalJSON(data []byte) error {
	var stored figureJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Value == nil {
		*f = Undefined(cmp.Or(stored.Undefined, "no value was stored"))
	} else {
		*f = Figure{Value: *stored.Value, Interval: stored.Interval}
	}
	return nil
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// Pointer is nil for a figure that is not defined.
func (f Figure) Pointer() *float64 {
	if !f.Defined() {
		return nil
	}
	return &f.Value
}
