package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
)

// A campaign is a run of worlds with consecutive seeds. A trial is one driver's answer on one edit.
type campaign struct {
	checks        string
	seed          uint64
	worlds, edits int
	from          int    // the first edit; they count from 1
	shapes        string // patterns; a seed that draws another shape is passed over
	states        string // names; so is one that lacks any of these
	drivers       string // patterns
	jobs          int
	keep, verbose bool

	mu     sync.Mutex
	out    io.Writer
	counts map[string]*[len(resultNames)]int // by language, by driver, and for "all"
	cpu    map[string]time.Duration          // by language, and for "all"
	broken int                               // worlds that could not be finished
}

func (c *campaign) run(ctx context.Context) error {
	if !slices.ContainsFunc(drivers, func(d driver) bool { return matches(c.drivers, d.name) }) {
		return fmt.Errorf("no driver matches %q", c.drivers)
	}
	if c.worlds < 1 || c.jobs < 1 || c.from < 1 || c.from > c.edits {
		return fmt.Errorf("-worlds and -jobs must be at least 1, and -from between 1 and -edits")
	}
	worlds, err := c.draw()
	if err != nil {
		return err
	}
	c.counts, c.cpu = map[string]*[len(resultNames)]int{"all": {}}, map[string]time.Duration{}
	var group errgroup.Group
	group.SetLimit(c.jobs)
	for _, w := range worlds {
		if ctx.Err() == nil {
			group.Go(func() error { return c.visit(ctx, w) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if c.broken > 0 {
		return fmt.Errorf("%d of the worlds could not be finished", c.broken)
	}
	return ctx.Err()
}

func (c *campaign) draw() ([]*world, error) {
	const patience = 50_000 // seeds in a row that do not fit
	var worlds []*world
	for seed, last := c.seed, c.seed; len(worlds) < c.worlds; seed++ {
		w := newWorld(seed)
		has := strings.Fields(w.String())
		lacks := func(name string) bool { return !slices.Contains(has, name) }
		if matches(c.shapes, w.shape.name) && !slices.ContainsFunc(strings.Fields(c.states), lacks) {
			worlds, last = append(worlds, w), seed
		} else if seed-last > patience {
			return nil, fmt.Errorf("no world has a shape in %q and the states %q", c.shapes, c.states)
		}
	}
	return worlds, nil
}

func (w *world) language() string {
	language, _, _ := strings.Cut(w.shape.name, "-")
	return language
}

// visit reports a world that breaks, and lets the others go on.
func (c *campaign) visit(ctx context.Context, w *world) error {
	dir, err := os.MkdirTemp("", fmt.Sprintf("truth-%d-", w.seed))
	if err != nil {
		return err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	if err = w.build(ctx, dir, c.checks); err == nil {
		for number := c.from; number <= c.edits && err == nil; number++ {
			err = c.try(ctx, w, number)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cpu[w.language()] += *w.bare.CPU
	c.cpu["all"] += *w.bare.CPU
	if err != nil && ctx.Err() == nil {
		c.broken++
		fmt.Fprintf(c.out, "BROKEN: seed %d (%s): %v\n\n", w.seed, w, err)
	}
	if c.keep {
		fmt.Fprintf(c.out, "seed %d is kept in %s\n", w.seed, dir)
		return nil
	}
	return os.RemoveAll(dir)
}

// try finds the truth about an edit, and compares each driver with it.
func (c *campaign) try(ctx context.Context, w *world, number int) error {
	e, err := w.edit(number)
	if err != nil {
		return err
	}
	after, err := w.pipeline(ctx, e.tree)
	if err != nil {
		return fmt.Errorf("edit %d: %w", number, err)
	}
	t := compare(w.old, after, w.config)
	for _, i := range e.order {
		d := drivers[i]
		if !matches(c.drivers, d.name) {
			continue
		}
		if err := w.reset(ctx); err != nil {
			return err
		}
		a, err := d.drive(ctx, w, e)
		if err != nil {
			return fmt.Errorf("edit %d, %s: %w", number, d.name, err)
		}
		c.record(w, e, d, t, a)
	}
	return nil
}

func (c *campaign) record(w *world, e *edit, d driver, t truth, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := t.judge(a)
	for _, row := range []string{"all", w.language(), d.name} {
		if c.counts[row] == nil {
			c.counts[row] = new([len(resultNames)]int)
		}
		c.counts[row][r]++
	}
	if show := r == falsePass || r == falseBlame || r == noVerdict && c.verbose; !show {
		return
	}
	fmt.Fprintf(c.out, "%s: seed %d, edit %d, %s\n", strings.ToUpper(r.String()), w.seed, e.number, d.name)
	fmt.Fprintf(c.out, "  world:  %s\n  edit:   %s\n", w, strings.Join(e.steps, " "))
	fmt.Fprintf(c.out, "  base:   %q\n  added:  %q\n", w.old, t.added)
	fmt.Fprintf(c.out, "  answer: %s\n", strings.ReplaceAll(strings.TrimSpace(a.said), "\n", "\n          "))
	replay := fmt.Sprintf("go run ./bench/truth -checks %s -keep -worlds 1 -seed %d -edits %d",
		c.checks, w.seed, e.number)
	fmt.Fprintf(c.out, "  replay: %s -from %d -drivers %q\n", replay, c.from, c.drivers)
	fmt.Fprintf(c.out, "  alone:  %s -from %d -drivers %s\n\n", replay, e.number, d.name)
}

func (c *campaign) count(r result) int { return c.counts["all"][r] }

func (c *campaign) summarise() error {
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "\ttrials\t%s\tCPU s\t\n", strings.Join(resultNames[:], "\t"))
	rows := slices.Sorted(maps.Keys(c.cpu))
	for _, d := range drivers {
		rows = append(rows, d.name)
	}
	for _, row := range rows {
		if c.counts[row] == nil {
			continue
		}
		trials, cells := 0, ""
		for _, n := range c.counts[row] {
			trials += n
			cells += fmt.Sprintf("%d\t", n)
		}
		if cpu, known := c.cpu[row]; known {
			cells += fmt.Sprintf("%.0f", cpu.Seconds())
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t\n", row, trials, cells)
	}
	return table.Flush()
}
