package loop

import (
	"context"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"

	"github.com/stairwell/stairwell/internal/background"
	"github.com/stairwell/stairwell/staircase/internal/task"
)

// Ahead checks the tree while the agent takes the turn s.Next, until ctx is done: see
// [staircase.Check.Ahead]. [Loop.Run] calls it. A harness may run it beside the
// turn, in any process, and cancel it once [Loop.Step] has returned.
func (l *Loop) Ahead(ctx context.Context, s State) {
	rules, err := l.rules(s)
	if err != nil {
		return // the step will say so
	}
	t := l.taskContext(s)
	for _, tree := range s.knownTrees() {
		t.Judged = append(t.Judged, string(tree))
	}
	panics.Try(func() { rules.Staircase.Ahead(task.With(ctx, t), l.Workspace, l.options(s)) })
}

// startAhead calls Ahead, and returns a loop whose step ends that call. Done waits for it.
func (l *Loop) startAhead(ctx context.Context, s State) (_ *Loop, done func()) {
	own := *l
	ctx, own.dismiss = context.WithCancel(ctx)
	var wg conc.WaitGroup
	wg.Go(func() { l.Ahead(ctx, s) })
	return &own, func() { own.dismiss(); wg.Wait() }
}

// endTurn returns the judge of a turn that has just ended. Unless Run gave the
// turn, any work ahead is another process's.
func (l *Loop) endTurn() judge {
	j := judge{loop: l, turnEnded: time.Now(), dismiss: l.dismiss}
	if j.dismiss == nil {
		_, own := l.Workspace.StateDirs()
		j.dismiss = func() { background.Dismiss(own) }
	}
	return j
}
