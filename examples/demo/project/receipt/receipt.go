// Package receipt words a cart's total.
package receipt

import (
	"fmt"

	"example.com/shop/cart"
)

// Line returns the last line of a receipt.
func Line(items []cart.Item) string {
	total := cart.Total(items)
	return fmt.Sprintf("Total: $%d.%02d", total/100, total%100)
}
