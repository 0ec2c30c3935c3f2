// Citool is an in-house CI step. It judges the change in the current directory
// by the base's checks.yaml, on every rung and with the guards on, prints the
// report, and writes SARIF to the file named by its argument.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/stairwell/stairwell/staircase"
	"github.com/stairwell/stairwell/staircase/config"
	"github.com/stairwell/stairwell/staircase/loop"
	"github.com/stairwell/stairwell/staircase/report"
	"github.com/stairwell/stairwell/staircase/workspace"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: citool SARIF-FILE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := gate(ctx, ".", os.Args[1], os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func gate(ctx context.Context, dir, sarifPath string, out io.Writer) (err error) {
	ws, err := workspace.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ws.Close()) }()

	// The rules come from the base, so that a change cannot loosen its own.
	pinned, err := loop.Pin(ctx, ws, config.Loader(config.Options{}), "", "")
	if err != nil {
		return err
	}
	stairs := pinned.Staircase
	result, err := stairs.Climb(ctx, ws, staircase.Options{Since: pinned.Base, Rungs: stairs.RungIDs(), Guard: true})
	if err != nil {
		return err
	}

	sarif, err := os.Create(sarifPath)
	if err != nil {
		return err
	}
	if err := errors.Join(report.SARIF(sarif, &result), sarif.Close(), report.Text(out, &result, report.Style{})); err != nil {
		return err
	}
	if result.Verdict != staircase.Passed {
		return fmt.Errorf("the verdict is %s", result.Verdict)
	}
	return nil
}
