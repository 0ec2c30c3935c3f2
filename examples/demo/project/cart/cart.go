// Package cart adds up a shopping cart.
package cart

// An Item is one line of a cart.
type Item struct {
	Cents, Quantity int
}

// Total returns what the items cost, in cents.
func Total(items []Item) int {
	total := 0
	for _, item := range items {
		total += item.Cents * item.Quantity
	}
	return total
}
