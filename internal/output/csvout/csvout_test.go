package csvout

import "testing"

func TestTextGuardsOnlyFormulas(t *testing.T) {
	for _, formula := range []string{"=1+1", "+a", "-a", "@SUM(A1)", "  =1", "\tx", "\n=1"} {
		if got := Text(formula); got != "'"+formula {
			t.Errorf("%q became %q", formula, got)
		}
	}
	for _, plain := range []string{"", " ", "a=b", "it's"} {
		if got := Text(plain); got != plain {
			t.Errorf("%q became %q", plain, got)
		}
	}
}
