package cli_test

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/internal/clitest"
	"github.com/stairwell/stairwell/internal/gittest"
)

func TestAnOrchestratorOverMCPIsHeldToItsBudgets(t *testing.T) {
	repo := gittest.New(t, gittest.Files{"checks.yaml": noBadWords})
	heard := &gittest.Repo{T: t, Dir: t.TempDir()}
	drive := func() {
		result := clitest.Run(t, repo.Dir, "lane", "run", "--agent", "cat >"+heard.Path("prompt")+"; echo bad >>a.txt; echo BLOCKED: stuck")
		require.Equal(t, 4, result.Exit, result)
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: clitest.Command(t, repo.Dir, "mcp")}, nil)
	require.NoError(t, err)
	call := func(tool string, args map[string]string) (text string, failed bool) {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
		require.NoError(t, err)
		return result.Content[0].(*sdk.TextContent).Text, result.IsError
	}
	text, _ := call("list_escalations", nil)
	assert.JSONEq(t, `{"escalations": [], "total": 0}`, text)

	require.Zero(t, clitest.Run(t, repo.Dir, "lane", "add", "a", "--task", "Write a.txt.").Exit)
	_, failed := call("steer", map[string]string{"lane": "a", "message": "too soon"})
	assert.True(t, failed, "only a person may steer a lane that has not escalated")
	drive()
	text, _ = call("list_escalations", nil)
	assert.Contains(t, text, `"options":["steer","redispatch"]`)
	assert.Contains(t, text, "a.txt:1:bad")

	text, _ = call("steer", map[string]string{"lane": "a", "message": "Say something kind."})
	assert.Contains(t, text, `"state":"recovering"`)
	drive()
	assert.Contains(t, heard.Read("prompt"), "Say something kind.")
	text, _ = call("steer", map[string]string{"lane": "a", "message": "Once more."})
	assert.Contains(t, text, `"state":"awaiting_human"`)
	_, failed = call("redispatch", map[string]string{"lane": "a"})
	assert.True(t, failed, "the lane is a person's now")
	assert.NoError(t, session.Close(), "the server exits 0 when its input ends")
}
