package main

import (
	"go/format"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/bench/internal/sh"
	"github.com/stairwell/stairwell/diag/diff"
)

const specimen = `package p

import "fmt"

const limit = 10

type Box struct{ Open bool }

func Fill(b *Box, n int) {
	if n < limit {
		b.Open = true
		fmt.Println("100%s")
	}
}
`

func TestEveryKindOfFaultIsSampledAndStillParses(t *testing.T) {
	r := &repo{dir: t.TempDir(), random: rand.New(rand.NewPCG(1, 0)), files: diff.MapTree{
		"p.go": specimen, "p_test.go": specimen, "testdata/p.go": specimen, "_hidden/p.go": specimen,
	}}
	require.NoError(t, sh.WriteFiles(r.dir, r.files))
	faults, err := r.survey()
	require.NoError(t, err)

	var kinds []string
	for _, f := range sample(r, faults, 100) {
		kinds = append(kinds, f.kind)
		assert.NotEqual(t, specimen, f.apply(specimen), f)
		_, err := format.Source([]byte(f.apply(specimen)))
		assert.NoError(t, err, f)
	}
	assert.ElementsMatch(t, []string{
		"const number", "type renamed field", "renamed function", "new parameter", "negated condition",
		"operator", "dropped statement", "dropped statement", "boolean", "string",
	}, kinds)

}
