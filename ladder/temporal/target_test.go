package temporal

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
)

func quiet() log.Logger { return log.NewStructuredLogger(slog.New(slog.DiscardHandler)) }

func testEnvironment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet())
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	RegisterWorkflows(env)
	return env
}

func TestATargetIsGrantedToOneLaneAtATime(t *testing.T) {
	t.Parallel()
	env := testEnvironment()
	var grants []string
	env.OnSignalExternalWorkflow(mock.Anything, mock.Anything, "", grantSignal, mock.Anything).Return(func(_, id, _, _ string, _ any) error {
		if grants = append(grants, id); id == "terminated" {
			return errors.New("no such workflow")
		}
		return nil
	})
	at := func(minutes time.Duration, signal string, lanes ...string) {
		env.RegisterDelayedCallback(func() {
			for _, name := range lanes {
				env.SignalWorkflow(signal, ticket{Lane: name, Urgent: name == "verified", Patience: 10 * time.Minute})
			}
		}, minutes*time.Minute)
	}
	at(0, enqueueSignal, "first", "terminated", "leaves", "last", "last", "verified")
	at(1, releaseSignal, "leaves", "stranger")
	at(15, releaseSignal, "first") // it has been reminded once
	at(16, releaseSignal, "verified")
	at(17, releaseSignal, "last")
	env.ExecuteWorkflow(targetWorkflow, targetState{Version: version})
	require.NoError(t, env.GetWorkflowError())
	assert.Equal(t, []string{"first", "first", "verified", "terminated", "last"}, grants)
}

func TestANewerWorkflowIsRefusedByName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{laneWorkflow, targetWorkflow} {
		env := testEnvironment()
		env.ExecuteWorkflow(name, map[string]int{"version": version + 1})
		assert.ErrorContains(t, env.GetWorkflowError(), "has version 2")
	}
}
