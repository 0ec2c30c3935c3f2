//go:build unix && !integration

package cli_test

// killsPerLander keeps the default tests quick. The integration tests do more.
const killsPerLander = 12
