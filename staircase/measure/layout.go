package measure

import "slices"

// ciRung is the first rung that a repair loop leaves to CI.
const ciRung = 4

// A Layout is an assignment of checks to rungs, and what a task costs under it.
//
// A task is some failing attempts, each with a fault that some check catches,
// and one that passes. A failing attempt ends at the first rung that catches
// its fault. If only CI does, it costs the loop's rungs and then all of CI.
type Layout struct {
	Rungs []Rung `json:"rungs"`

	// Caught counts the faults that are caught before CI.
	Caught int `json:"caught"`

	// Seconds is the expected time of a task's checks if those on one rung run
	// side by side at no cost to each other. Serial is the time if they gain
	// nothing by it, as when each uses every core. The truth lies between.
	Seconds float64 `json:"task_s"`
	Serial  float64 `json:"task_serial_s"`

	// CaughtAt gives the seconds, side by side, after which an attempt ends on
	// each fault that is caught before CI, in rising order.
	CaughtAt []float64 `json:"caught_at_s"`
}

// A Rung is part of a [Layout].
type Rung struct {
	ID     int      `json:"id"`
	Checks []string `json:"checks"`
}

// A Move takes a check to another rung.
type Move struct {
	Check string `json:"check"`
	From  int    `json:"from"`
	To    int    `json:"to"`
}

// An assignment gives each check's rung.
type assignment []int

// A model prices assignments. Its tables are by fault and then by check.
type model struct {
	checks   []Subject
	attempts float64
	caught   [][]bool
	failing  [][]float64 // seconds with the fault
	passing  [][]float64 // seconds once it is mended
}

func newModel(checks []Subject, trials []Trial, attempts float64) *model {
	m := &model{checks: checks, attempts: attempts}
	// A failing run is no guide to a passing one: tests that do not compile
	// fail at once. So a check's usual pass stands in where it failed.
	usual := make([]float64, len(checks))
	for c, check := range checks {
		times := map[Outcome][]float64{}
		for _, t := range trials {
			r := t.of(check.ID)
			times[r.Outcome] = append(times[r.Outcome], r.Seconds)
		}
		if usual[c] = percentile(times[Missed], 50); len(times[Missed]) == 0 {
			usual[c] = percentile(times[Caught], 50)
		}
	}
	for _, t := range trials {
		caught, failing, passing := make([]bool, len(checks)), make([]float64, len(checks)), slices.Clone(usual)
		for c, check := range checks {
			r := t.of(check.ID)
			caught[c], failing[c] = r.Outcome == Caught, r.Seconds
			if r.Outcome == Missed || r.Outcome == NotRun {
				passing[c] = r.Seconds
			}
		}
		m.caught, m.failing, m.passing = append(m.caught, caught), append(m.failing, failing), append(m.passing, passing)
	}
	return m
}

// A cost is a time under the two assumptions of a [Layout].
type cost struct{ parallel, serial float64 }

func (c cost) plus(d cost, weight float64) cost {
	return cost{c.parallel + weight*d.parallel, c.serial + weight*d.serial}
}

// climb prices the rungs up to and including last.
func (m *model) climb(a assignment, seconds []float64, last int) cost {
	var total cost
	var slowest [ciRung + 1]float64
	for c, rung := range a {
		switch rung = min(rung, ciRung); {
		case rung > last:
			continue
		case m.checks[c].Exclusive:
			total.parallel += seconds[c]
		default:
			slowest[rung] = max(slowest[rung], seconds[c])
		}
		total.serial += seconds[c]
	}
	for _, s := range slowest {
		total.parallel += s
	}
	return total
}

// catcher returns the lowest rung that catches a fault, or 0.
func (m *model) catcher(a assignment, fault int) (lowest int) {
	for c, rung := range a {
		if rung = min(rung, ciRung); m.caught[fault][c] && (lowest == 0 || rung < lowest) {
			lowest = rung
		}
	}
	return lowest
}

// task returns the expected cost of a task.
func (m *model) task(a assignment) cost {
	var failing, passing cost
	failures := 0
	for f := range m.caught {
		passing = passing.plus(m.climb(a, m.passing[f], ciRung-1), 1/float64(len(m.caught)))
		rung := m.catcher(a, f)
		if rung == 0 {
			continue
		}
		failures++
		failing = failing.plus(m.climb(a, m.failing[f], rung), 1)
		if rung == ciRung { // the loop accepted it, and CI starts from the bottom
			failing = failing.plus(m.climb(a, m.failing[f], ciRung-1), 1)
		}
	}
	return passing.plus(failing, (m.attempts-1)/float64(max(failures, 1)))
}

func (m *model) layout(a assignment) Layout {
	task := m.task(a)
	l := Layout{Rungs: []Rung{}, CaughtAt: []float64{}, Seconds: round(task.parallel), Serial: round(task.serial)}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(a))) {
		rung := Rung{ID: id}
		for c, check := range m.checks {
			if a[c] == id {
				rung.Checks = append(rung.Checks, check.ID)
			}
		}
		l.Rungs = append(l.Rungs, rung)
	}
	for f := range m.caught {
		if rung := m.catcher(a, f); rung > 0 && rung < ciRung {
			l.CaughtAt = append(l.CaughtAt, round(m.climb(a, m.failing[f], rung).parallel))
		}
	}
	slices.Sort(l.CaughtAt)
	l.Caught = len(l.CaughtAt)
	return l
}
