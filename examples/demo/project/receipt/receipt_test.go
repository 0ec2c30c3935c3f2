package receipt

import (
	"testing"

	"example.com/shop/cart"
)

func TestLine(t *testing.T) {
	if got := Line([]cart.Item{{Cents: 105, Quantity: 3}}); got != "Total: $3.15" {
		t.Errorf("Line = %q", got)
	}
}
