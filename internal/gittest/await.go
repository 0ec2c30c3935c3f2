package gittest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

// AwaitFile waits until a file exists and is not empty.
func AwaitFile(t testing.TB, path string) {
	t.Helper()
	assert.Eventually(t, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	}, patience, 5*time.Millisecond, "%s was never written", path)
}

// AwaitExit waits until the processes whose ids a file lists have all ended.
func AwaitExit(t testing.TB, pidFile string) {
	t.Helper()
	data, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	require.NotEmpty(t, data)
	for pid := range strings.FieldsSeq(string(data)) {
		assert.Eventually(t, func() bool {
			stat, _ := os.ReadFile("/proc/" + pid + "/stat") // an orphan that nobody reaps has ended too
			return strings.Contains(string(stat), ") Z ") || exec.Command("sh", "-c", `kill -0 "$0"`, pid).Run() != nil
		}, patience, 10*time.Millisecond, "process %s is still running", pid)
	}
}
