package python_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stairwell/stairwell/diag/diff"
	"github.com/stairwell/stairwell/verifier/scope"
)

func TestEveryManifestOfAProjectGivesItsNeeds(t *testing.T) {
	const setup = "from setuptools import setup\nsetup(name='app')\n"
	for file, text := range map[string]string{
		"app/pyproject.toml": "[build-system]\nrequires = ['core']\n",
		"app/setup.cfg":      "[options]\ninstall_requires = core\n",
	} {
		t.Run(file, func(t *testing.T) {
			before := diff.MapTree{"core/pyproject.toml": "[project]\nname = 'core'\n", "app/setup.py": setup, file: text}
			after := maps.Clone(before)
			after["core/plugin.py"] = "x = 1\n"
			s := scope.NewIndex(diff.Between(before, after), scope.Options{}).Affected(scope.Python, true)
			require.NoError(t, s.Err)
			require.Len(t, s.Dependents, 1)
			require.Equal(t, "app", s.Dependents[0].Dir)
		})
	}
}
