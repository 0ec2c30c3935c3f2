package guard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stairwell/stairwell/diag"
)

// A typo is for the compiler to report. The guard must not call it a deleted test or assertion.
func TestAStrayOrMissingBracketBlocksNothing(t *testing.T) {
	for name, source := range map[string]string{
		"src/lib.rs": "pub fn f(n: i32) -> i32 {\n    n + 1\n}\n\n#[cfg(test)]\nmod tests {\n" +
			"    #[test]\n    fn one() {\n        let n = f(1);\n        assert_eq!(n, 2);\n    }\n" +
			"    #[test]\n    fn two() {\n        assert!(f(2) > f(0));\n    }\n}\n",
		"test_f.py": "def test_one():\n    n = f([1])\n    assert n == 2\n\n\ndef test_two():\n    assert g(2) > 0\n",
		"f.test.ts": "test('one', () => {\n  const n = f([1]);\n  expect(n).toBe(2);\n});\n" +
			"test('two', () => {\n  expect(g(2)).toEqual({ a: 1 });\n});\n",
		"src/test/java/FTest.java": "class FTest {\n  @Test\n  void one() {\n    int n = f(1);\n    assertEquals(2, n);\n" +
			"  }\n  @Test\n  void two() {\n    assertTrue(g(2));\n  }\n}\n",
	} {
		for i, c := range source {
			if !strings.ContainsRune("()[]{}", c) {
				continue
			}
			for _, typo := range []string{source[:i] + source[i+1:], source[:i] + string(c) + source[i:]} {
				for _, d := range between(t, files{name: source}, files{name: typo}) {
					assert.NotEqual(t, diag.Error, d.Severity, "%s in:\n%s", d.Message, typo)
				}
			}
		}
	}
}

func TestAStrayBracketDoesNotHideADeletedTest(t *testing.T) {
	const one, two = "def test_one():\n    assert f(1) == 2\n", "def test_two():\n    assert g(2) > 0\n"
	found := between(t, files{"test_f.py": one + two}, files{"test_f.py": one + "x = (\n"})
	assert.Contains(t, positions(found), "warning test_f.py test-deleted")
}
