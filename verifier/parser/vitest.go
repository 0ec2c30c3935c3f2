package parser

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/stairwell/stairwell/verifier"
)

// Vitest reads the report of "vitest run --reporter=json" as [Jest] does. From
// version 5 the report goes to a file, which the parser finds through the
// notice on standard output.
func Vitest() verifier.Parser { return format(readVitest) }

func readVitest(r *run, data []byte) error {
	count, err := r.addJestReports(data)
	if err != nil || count > 0 {
		return err
	}
	seen := map[string]bool{}
	for line := range lines(plain(data)) {
		_, name, ok := strings.Cut(line, "JSON report written to ")
		if !ok || seen[name] {
			continue
		}
		seen[name] = true
		if r.out.ReadReport == nil {
			return fmt.Errorf("the report is in %s, which cannot be read from here", name)
		}
		report, err := r.out.ReadReport(name)
		if err != nil {
			return fmt.Errorf("read the report that Vitest announced: %w", err)
		}
		if err := readJest(r, bytes.TrimSpace(report)); err != nil {
			return err
		}
	}
	if len(seen) == 0 {
		return errNoJSON
	}
	return nil
}
