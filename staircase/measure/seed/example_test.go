package seed_test

import (
	"fmt"
	"log"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/staircase/measure/seed"
)

func ExampleFaults() {
	tree := diff.MapTree{"age.py": "def adult(age):\n    return age > LIMIT\n"}
	faults, err := seed.Faults(tree, seed.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", faults[0].Patch)
	// Output:
	// diff --git a/age.py b/age.py
	// --- a/age.py
	// +++ b/age.py
	// @@ -1,2 +1,2 @@
	//  def adult(age):
	// -    return age > LIMIT
	// +    return age <= LIMIT
}
