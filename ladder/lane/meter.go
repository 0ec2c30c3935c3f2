package lane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/staircase/loop"
)

// day is the period of the fleet's cost cap.
const day = 24 * time.Hour

// A meter stands between a lane and its agent for one step. It holds each turn
// to the cost caps, waits out rate limits, and records what each turn cost.
type meter struct {
	loop.Agent
	step workStep

	spent, recorded float64
	said            string
	halted          error // why it refused a turn; a loop keeps only an error's text
}

// ReportsCost implements [loop.CostReporter].
func (m *meter) ReportsCost() bool {
	reporter, ok := m.Agent.(loop.CostReporter)
	return !ok || reporter.ReportsCost()
}

// Turn implements [loop.Agent].
func (m *meter) Turn(ctx context.Context, t loop.Turn) (reply loop.Reply, err error) {
	var cost float64
	err = m.step.steps.retry(ctx, ladder.CauseAgentDown, func() (err error) {
		if err := errors.Join(m.step.affords(ctx, m.spent), m.step.branch.tree.beginTurn()); err != nil {
			return err
		}
		reply, err = m.Agent.Turn(ctx, t)
		m.charge(ctx, reply)
		if cost += reply.CostUSD; reply.Session != "" && reply.Session != t.Session {
			t.Session, t.SessionCostUSD, t.SessionTokens = reply.Session, 0, loop.Tokens{}
		}
		t.SessionCostUSD, t.SessionTokens = t.SessionCostUSD+reply.CostUSD, t.SessionTokens.Plus(reply.Tokens)
		return errors.Join(err, m.step.branch.keepIgnored(ctx))
	})
	if _, ok := asHalt(err); ok {
		m.halted = err
	}
	reply.CostUSD = cost
	return reply, err
}

// charge records a turn's cost at once, so that neither a crash nor a command
// that overtakes the step loses it. What cannot be recorded stays in the result.
func (m *meter) charge(ctx context.Context, reply loop.Reply) {
	if m.spent += reply.CostUSD; reply.Text != "" {
		m.said = reply.Text
	}
	if record := m.step.steps.Record; record != nil && reply.CostUSD > 0 {
		ctx, cancel := finishing(ctx)
		defer cancel()
		e := ladder.Event{Kind: ladder.EventSpent, At: time.Now().UTC(), Session: reply.Session, CostUSD: reply.CostUSD}
		if record(ctx, m.step.req.Lane, e) == nil {
			m.recorded += reply.CostUSD
		}
	}
}

// affords refuses a turn once the lane or the fleet has reached its cap.
func (s workStep) affords(ctx context.Context, inThisStep float64) error {
	if limit, spent := s.steps.limits.CostUSD, s.req.SpentUSD+inThisStep; limit > 0 && spent >= limit {
		return halt(ladder.CauseCostCap, fmt.Sprintf("the lane has spent $%.2f of its $%.2f", spent, limit))
	}
	return s.steps.fleetAffords(ctx)
}

func (s *Steps) fleetAffords(ctx context.Context) error {
	if limit := s.limits.FleetCostUSD; limit > 0 && s.Lanes != nil {
		since := time.Now().Add(-day)
		lanes, err := s.Lanes(ctx, since)
		if err != nil {
			return err
		}
		var spent float64
		for _, l := range lanes {
			for i := range l.History {
				if e := &l.History[i]; e.At.After(since) {
					spent += e.CostUSD
				}
			}
		}
		if spent >= limit {
			return halt(ladder.CauseFleetCap, fmt.Sprintf("the lanes have spent $%.2f of their $%.2f in 24 hours", spent, limit))
		}
	}
	s.Repo.incident(ladder.CauseFleetCap).end()
	return nil
}
