package proc

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAFileWithAWriterIsOpenForWriting(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	open := func(name string, flag int) *os.File {
		f, err := os.OpenFile(filepath.Join(dir, name), flag|os.O_CREATE, 0o600)
		require.NoError(t, err)
		t.Cleanup(func() { _ = f.Close() })
		return f
	}
	log, read, closed := open("log", os.O_WRONLY), open("read", os.O_RDONLY), open("closed", os.O_WRONLY)
	require.NoError(t, closed.Close())
	idle := []string{read.Name(), closed.Name(), filepath.Join(dir, "missing")}

	for _, copies := range []int{1, mostLeases} {
		files := slices.Repeat(idle, copies)
		assert.Empty(t, OpenForWriting(t.Context(), files))
		assert.Equal(t, []string{log.Name()}, OpenForWriting(t.Context(), append(files, log.Name())))
	}

	// A lease that was left behind would refuse this.
	open("closed", os.O_WRONLY|syscall.O_NONBLOCK)
}
