package language_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/verifier/language"
)

func TestWithCommonRules(t *testing.T) {
	got := language.WithCommonRules([]language.Directive{
		{Rule: "discarded-value", Sign: true},
		{Rule: "discarded-value", Does: "drops a result"},
		{Rule: "luacheck-ignore"},
	})
	assert.Equal(t, []language.Directive{
		{Rule: "discarded-value", Does: "discards a value", InCode: true, Soft: true, Sign: true},
		{Rule: "discarded-value", Does: "drops a result"},
		{Rule: "luacheck-ignore"},
	}, got)
}
