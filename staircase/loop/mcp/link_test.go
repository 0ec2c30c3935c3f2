package mcp_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyItsOwnPackageLinksAProtocol(t *testing.T) {
	deps := func(args ...string) string {
		out, err := exec.Command("go", append([]string{"list", "-deps"}, args...)...).Output()
		require.NoError(t, err)
		return string(out)
	}
	with := deps("-tags=agents", "./testdata/startup")
	without := deps("./testdata/startup", "../hook", "../../agent", "../../report", "../../../ladder/lane")
	for _, sdk := range []string{"modelcontextprotocol", "acp-go-sdk", "net/http"} {
		assert.Contains(t, with, sdk)
		assert.NotContains(t, without, sdk)
	}
}

// BenchmarkStartup starts a program that does nothing, without and with the
// packages that work with agents.
func BenchmarkStartup(b *testing.B) {
	for _, tag := range []string{"core", "agents"} {
		program := filepath.Join(b.TempDir(), tag)
		out, err := exec.Command("go", "build", "-buildvcs=false", "-tags="+tag, "-o", program, "./testdata/startup").CombinedOutput()
		require.NoError(b, err, string(out))
		b.Run(tag, func(b *testing.B) {
			var cpu float64
			for b.Loop() {
				cmd := exec.Command(program)
				require.NoError(b, cmd.Run())
				cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			}
			b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms/op")
		})
	}
}
