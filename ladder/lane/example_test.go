package lane_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/stairwell/stairwell/ladder"
	"github.com/stairwell/stairwell/ladder/lane"
	"github.com/stairwell/stairwell/staircase/agent"
	"github.com/stairwell/stairwell/staircase/config"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// scratchRepository makes a repository whose one check refuses the word TODO.
func scratchRepository() (dir string, remove func()) {
	dir = must(os.MkdirTemp("", "example"))
	check(os.WriteFile(dir+"/checks.yaml", []byte(`
version: 1
rungs:
  - id: 1
    checks: [{id: todo, run: "! grep -s TODO *.md", parser: exit-status}]
`), 0o600))
	check(exec.Command("sh", "-c", `cd "$0" && git init -qb main && git add . && git commit -qm base`, dir).Run())
	return dir, func() { check(os.RemoveAll(dir)) }
}

func ExampleFleet_Run() {
	dir, remove := scratchRepository()
	defer remove()
	ctx := context.Background()

	fleet := must(lane.Open(ctx, dir))
	check(fleet.Add(ctx, lane.Spec{Name: "greeting", Task: "Hello"}))
	check(fleet.Add(ctx, lane.Spec{Name: "plan", Task: "TODO"}))
	check(fleet.Run(ctx, lane.Options{
		Load:         config.Loader(config.Options{}),
		Worker:       lane.AgentWorker(agent.Command{Run: `head -n 1 > "$(basename "$PWD").md"`}),
		Orchestrator: lane.Auto{},
		AutoApprove:  true,
	}))
	for _, s := range must(fleet.Status(ctx)) {
		fmt.Printf("%s: %s, next: %s\n", s.Name, s.State, s.Next)
	}
	// Output:
	// greeting: landed, next: nothing
	// plan: awaiting_human, next: checks lane show plan
}

// This engine drives one lane. A durable one saves the history in record.
func ExampleSteps() {
	dir, remove := scratchRepository()
	defer remove()
	ctx := context.Background()

	steps := lane.Steps{
		Repo:   must(lane.OpenRepo(ctx, dir)),
		Load:   config.Loader(config.Options{}),
		Worker: lane.AgentWorker(agent.Command{Run: "cat > hello.md"}),
	}
	l := lane.Lane{Name: "greeting"}
	record := func(e ladder.Event) { l.History = append(l.History, must(l.Ladder().Record(l.History, e))...) }
	record(must(steps.Open(ctx, lane.Spec{Name: l.Name, Task: "Hello"})))
	record(ladder.Event{Kind: ladder.EventAssigned, At: time.Now(), Branch: "main"})

	for {
		d := l.Decide(time.Now())
		request := l.Request(d)
		switch approval, approvable := d.AutoApproval(time.Now()); {
		case d.Due():
			record(d.Start(time.Now()))
		case d.Started:
			result, err := steps.Do(ctx, request)
			if err != nil {
				result = request.Failure(err)
			}
			fmt.Println(d.Action, "->", result.Kind)
			record(result)
		case approvable:
			record(approval)
		case d.State == ladder.Landed:
			check(steps.Clean(ctx, request))
			return
		default:
			fmt.Println("waiting:", d.Reason)
			return
		}
	}
	// Output:
	// dispatch -> worked
	// verify -> verified
	// land -> landed
}
