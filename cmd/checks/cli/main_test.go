package cli_test

import (
	"os"
	"testing"

	"github.com/stairwell/stairwell/internal/clitest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }
