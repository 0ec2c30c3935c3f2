package temporal

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

func replay(t *testing.T, id, history string) error {
	events, err := client.HistoryFromJSON(strings.NewReader(history), client.HistoryJSONOptions{})
	require.NoError(t, err)
	replayer := worker.NewWorkflowReplayer()
	RegisterWorkflows(replayer)
	return replayer.ReplayWorkflowHistoryWithOptions(quiet(), events, worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}})
}

// A failure here means that running lanes would stall after an upgrade. Guard
// the change with workflow.GetVersion, and add a history beside these; see
// TestTheLifeOfALane for how. A change to the policy can fail it too.
func TestReplay(t *testing.T) {
	t.Parallel()
	for file, id := range map[string]string{"lane-v1.json": "sample/lane/a", "target-v1.json": "sample/target/main"} {
		history, err := os.ReadFile("testdata/" + file)
		require.NoError(t, err)
		require.NoError(t, replay(t, id, string(history)), file)

		const command = "EVENT_TYPE_TIMER_STARTED"
		require.Contains(t, string(history), command)
		other := strings.ReplaceAll(string(history), `"timerId":"`, `"timerId":"9`)
		assert.Error(t, replay(t, id, other), "%s: the replay does not notice a history that the workflow did not make", file)
	}
}
