package diff_test

import (
	"fmt"
	"log"

	"github.com/stairwell/stairwell/diag/diff"
)

func ExampleBetween() {
	change := diff.Between(
		diff.MapTree{"old.txt": "kept\n", "gone.txt": "x\n", "same.txt": "y\n"},
		diff.MapTree{"new.txt": "kept\n", "added.txt": "z\n", "same.txt": "y\n"},
	)
	for _, f := range change.Files {
		fmt.Println(f.Status, f.Path)
	}
	fmt.Println(change.Paths())
	// Output:
	// added added.txt
	// deleted gone.txt
	// renamed new.txt
	// [added.txt gone.txt new.txt old.txt]
}

// List the lines that a change added.
func ExampleChange_Hunks() {
	change := diff.Between(diff.MapTree{"a.txt": "one\nthree\n"}, diff.MapTree{"a.txt": "one\r\ntwo\r\nthree\r\n"})
	hunks, err := change.Hunks(change.Files[0])
	if err != nil {
		log.Fatal(err)
	}
	for _, h := range hunks {
		fmt.Println(h.NewCount, "added at line", h.NewLine)
	}
	// Output: 1 added at line 2
}
