package text_test

import (
	"fmt"

	"github.com/stairwell/stairwell/diag/text"
)

func ExampleInert() {
	fmt.Println(text.Inert("\x1b[31mfailed\x1b[0m\n::stop-commands::x"))
	// Output:
	// failed
	// \::stop-commands::x
}

func ExampleShellQuote() {
	fmt.Println("cat", text.ShellQuote("it's $HOME.txt"))
	// Output: cat 'it'\''s $HOME.txt'
}
