package proc

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// mostLeases is about where asking after each file costs more than one search of /proc.
const mostLeases = 256

// OpenForWriting returns those of the files that some process has open for
// writing, as far as this user may know. Their paths must be absolute and free
// of links.
func OpenForWriting(_ context.Context, files []string) []string {
	if len(files) <= mostLeases && !slices.ContainsFunc(files, mayHaveWriter) {
		return nil
	}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is valid
	var open []string
	for _, descriptor := range descriptors {
		if file, err := os.Readlink(descriptor); err == nil && slices.Contains(files, file) {
			// The link's own permissions are those that the file was opened with.
			if info, err := os.Lstat(descriptor); err == nil && info.Mode()&0o200 != 0 {
				open = append(open, file)
			}
		}
	}
	return open
}

// mayHaveWriter asks for a read lease, which the kernel grants only on a file that nobody
// has open for writing. A refusal proves nothing: the file may be another user's, or its
// file system may have no leases.
func mayHaveWriter(file string) bool {
	fd, err := unix.Open(file, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Close(fd) }()
	// A writer that comes meanwhile sends us a signal. By default SIGIO would end a host that is not Go's.
	if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGURG)); err != nil {
		return true
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	// A lease holds up new writers, and closing would not end it if a child is being started.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return err != nil
}
