package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]Item{{Cents: 250, Quantity: 2}, {Cents: 100, Quantity: 1}}); got != 600 {
		t.Errorf("Total = %d, want 600", got)
	}
}
