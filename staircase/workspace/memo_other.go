//go:build !linux

package workspace

import (
	"context"

	"github.com/stairwell/stairwell/internal/git"
)

// remembered has no shortcut here, so git reads the whole tree every time.
func (*Git) remembered(context.Context, string, stamp) (*git.Staged, error) { return nil, nil }
