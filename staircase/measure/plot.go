package measure

import (
	"fmt"
	"math"
	"strings"
)

// The plot's frame, in the units of its view box.
const (
	plotLeft, plotRight = 56, 740
	plotTop, plotBottom = 16, 300
)

// An axis maps seconds across the plot. It is logarithmic when one slow catch
// would otherwise squeeze all of the others against the edge.
type axis struct {
	low, high float64 // low is 0 unless it is logarithmic
	ticks     []float64
}

func newAxis(layouts []namedLayout) axis {
	least, most := math.Inf(1), 0.001
	for _, l := range layouts {
		for _, s := range l.CaughtAt {
			least, most = min(least, max(s, 0.001)), max(most, s)
		}
	}
	var a axis
	if most > 30*least {
		first, last := math.Floor(math.Log10(least)), math.Floor(math.Log10(most))+1
		for power := first; power <= last; power++ {
			a.ticks = append(a.ticks, math.Pow(10, power))
		}
	} else {
		step := math.Pow(10, math.Floor(math.Log10(most/5)))
		for _, factor := range []float64{2, 2.5, 2} {
			if most/step > 7 {
				step *= factor
			}
		}
		for n := range int(most/step) + 2 {
			a.ticks = append(a.ticks, float64(n)*step)
		}
	}
	a.low, a.high = a.ticks[0], a.ticks[len(a.ticks)-1]
	return a
}

func (a axis) x(s float64) float64 {
	share := s / a.high
	if a.low > 0 {
		share = math.Log(max(s, a.low)/a.low) / math.Log(a.high/a.low)
	}
	return plotLeft + share*(plotRight-plotLeft)
}

// plot draws, for each layout, the share of the faults that have ended an
// attempt by a given time.
func (p *page) plot(r *Report) {
	layouts := r.layouts()
	a := newAxis(layouts)
	y := func(share float64) float64 { return plotBottom - share*(plotBottom-plotTop) }

	p.printf(`<figure>
<svg viewBox="0 0 760 350" role="img" aria-label="Faults caught against seconds spent, for each layout">` + "\n")
	for percent := 0; percent <= 100; percent += 25 {
		p.printf(`<path class="grid" d="M%d %.1[3]fH%[2]d"/><text x="%[4]d" y="%.1[3]f" dy="4" text-anchor="end">%[5]d%%</text>`+"\n",
			plotLeft, plotRight, y(float64(percent)/100), plotLeft-8, percent)
	}
	for _, tick := range a.ticks {
		p.printf(`<path class="grid" d="M%.1[1]f %dV%d"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%g</text>`+"\n",
			a.x(tick), plotTop, plotBottom, plotBottom+20, round(tick))
	}
	caption := "seconds into an attempt"
	if a.low > 0 {
		caption += " (logarithmic)"
	}
	p.printf(`<text x="%d" y="%d" text-anchor="middle">%s</text>`+"\n", (plotLeft+plotRight)/2, plotBottom+42, caption)

	for _, l := range layouts {
		var steps strings.Builder
		for n, s := range l.CaughtAt {
			fmt.Fprintf(&steps, "H%.1fV%.1f", a.x(s), y(float64(n+1)/float64(r.Faults)))
		}
		p.printf(`<path class="line %s" d="M%d %d%sH%d"/>`+"\n", l.name, plotLeft, plotBottom, steps.String(), plotRight)
	}
	p.printf("</svg>\n<figcaption>")
	for _, l := range layouts {
		p.printf(`<span><svg viewBox="0 0 36 8" aria-hidden="true"><path class="line %[1]s" d="M0 4H36"/></svg> %[1]s</span> `, l.name)
	}
	p.printf("</figcaption>\n</figure>\n")
}
