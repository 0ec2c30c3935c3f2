//go:build unix && integration

package cli_test

const killsPerLander = 100
