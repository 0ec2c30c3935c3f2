package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/ladder/lane"
)

// endedShown is how many finished lanes the table has without --all.
const endedShown = 20

func (a *app) laneStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "List each lane's state, age, owner and next step", Args: cobra.NoArgs}
	format := formatFlag(cmd)
	watch := cmd.Flags().Bool("watch", false, "keep the list up to date until interrupted")
	all := cmd.Flags().Bool("all", false, "list every finished lane, as JSON always does")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.inFleet(cmd.Context(), func(f Fleet) error {
			if *watch {
				return a.watchLanes(cmd.Context(), f, format, *all)
			}
			lanes, err := f.Status(cmd.Context())
			if err != nil {
				return err
			}
			return a.printLanes(lanes, format, *all)
		})
	}
	return cmd
}

func (a *app) printLanes(lanes []lane.Status, format *choice, all bool) error {
	if format.value == "json" {
		return a.printJSON(struct {
			Version int           `json:"version"`
			Lanes   []lane.Status `json:"lanes"`
		}{lane.Version, lanes})
	}
	_, err := io.WriteString(a.Stdout, a.laneTable(lanes, all))
	return err
}

// watchLanes redraws the table on a terminal. Elsewhere it prints it again
// whenever a lane moves.
func (a *app) watchLanes(ctx context.Context, f Fleet, format *choice, all bool) error {
	var shown []lane.Status
	var screen string
	for ticks := time.Tick(250 * time.Millisecond); ; {
		lanes, err := f.Status(ctx)
		switch _, height := terminalSize(a.Stdout); {
		case ctx.Err() != nil:
			return nil
		case err != nil:
		case height > 0 && format.value == "text":
			screen, err = redraw(a.Stdout, screen, a.laneTable(lanes, all), height)
		case shown == nil || !slices.Equal(shown, lanes):
			shown, err = lanes, a.printLanes(lanes, format, all)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// redraw replaces what it last drew, and returns what it has drawn now.
func redraw(w io.Writer, old, table string, height int) (string, error) {
	if lines := strings.SplitAfter(table, "\n"); len(lines) > height {
		table = strings.Join(lines[:max(height-2, 1)], "") + "…\n"
	}
	if table == old {
		return old, nil
	}
	var up string
	if old != "" {
		up = fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(old, "\n"))
	}
	// Wrapping is off, or the lines could not be counted.
	_, err := fmt.Fprintf(w, "%s\x1b[?7l%s\x1b[?7h", up, table)
	return table, err
}

// laneTable puts the lanes that have not ended first.
func (a *app) laneTable(lanes []lane.Status, all bool) string {
	if len(lanes) == 0 {
		return "There are no lanes. Add one with: " + a.Name + " lane add NAME --task TEXT\n"
	}
	var open, ended []*lane.Status
	for i := range lanes {
		if s := &lanes[i]; s.State.Ended() {
			ended = append(ended, s)
		} else {
			open = append(open, s)
		}
	}
	slices.SortStableFunc(ended, func(a, b *lane.Status) int { return a.Since.Compare(b.Since) })
	hidden := 0
	if !all {
		hidden = max(len(ended)-endedShown, 0)
	}
	var b bytes.Buffer
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LANE\tSTATE\tAGE\tOWNER\tNEXT")
	for _, s := range slices.Concat(open, ended[hidden:]) {
		next := s.Next
		if why := strings.Trim(string(s.Reason.Cause)+": "+string(s.Trouble), ": "); s.State.Waiting() && why != "" {
			next += " (" + why + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.Name, s.State, age(time.Since(s.Since)), s.Owner, text.Line(next))
	}
	_ = table.Flush() // a Buffer does not fail
	if hidden > 0 {
		fmt.Fprintf(&b, "and %s, which --all lists\n", text.Count(hidden, "older finished lane"))
	}
	return text.Inert(b.String())
}

func age(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// laneNews says in a line where a lane is.
func laneNews(s lane.Status) string {
	line := s.Name + ": " + string(s.State)
	if s.State.Waiting() && s.Reason.Cause != "" {
		line += " (" + s.Reason.String() + ")"
	}
	if !s.State.Ended() {
		line += "; next: " + s.Next
	}
	return text.Inert(text.Line(line))
}
