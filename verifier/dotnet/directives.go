package dotnet

import "github.com/stairwell/stairwell/verifier/language"

func directives() []language.Directive {
	const attribute = `(?:\[\s*(?:\w+\s*:\s*)?|\[[^\]\n]*,\s*)(?:[\w.]+\.)?`
	return language.WithCommonRules([]language.Directive{
		{Rule: "pragma-warning", Keys: "pragma", Pattern: `pragma\s+warning\s+disable\b(?P<codes>[^\n]*)`,
			Does: "silences a compiler warning", Until: "warning restore", InCode: true},
		{Rule: "suppress-message", Keys: "suppressmessage|unconditionalsuppress", After: attribute,
			Pattern: `(?:Unconditional)?SuppressMessage(?:Attribute)?\s*\(\s*"*\s*,?(?P<codes>\s*"*)`, InCode: true,
			Attaches: true},
		{Rule: "nullable-disable", Keys: "nullable", After: `#\s*`, Pattern: `nullable\s+disable\b`,
			Does: "switches null checks off", Until: "#nullable ", InCode: true},
		{Rule: "check-removed", Keys: "nullable", After: `#\s*`, Pattern: `nullable\s+enable\b`, InCode: true,
			Protective: true},
		{Rule: "coverage-ignore", Keys: "excludefromcode", After: attribute, Pattern: `ExcludeFromCodeCoverage`,
			InCode: true, Attaches: true},
		{Rule: "resharper-disable", Keys: "resharper", Pattern: `^\s*ReSharper disable once\s+(?P<codes>.*)`},
		{Rule: "resharper-disable", Keys: "resharper", Pattern: `^\s*ReSharper disable\s+(?P<codes>[A-Z].*)`,
			Until: "ReSharper restore"},

		{Rule: "test-skipped", Keys: "skip", After: `\[\s*\w*(?:Fact|Theory|Data)\s*\([^\]]*`, Pattern: `Skip\s*=`},
		{Rule: "test-skipped", Keys: "ignore|explicit", After: attribute,
			Pattern: `(?:Ignore|Explicit)(?:Attribute)?\s*[(\],=]`, InTests: true, Attaches: true},
		{Rule: "test-skipped", Keys: "assert.", Pattern: `Assert\.(?:Ignore|Inconclusive|Pass|Skip\w*)\s*\(`},

		{Rule: "non-null-assertion", Keys: "!", After: `[\w)\]]`, Pattern: `![.\[,;)]`},
		{Rule: "loose-type", Keys: "dynamic", Pattern: `dynamic\b`},
		{Rule: "stub", Keys: "notimplemented", Pattern: `NotImplementedException\(`},
		{Rule: "swallowed-error", Keys: "catch", Pattern: `catch\s*(?:\([^()]*\)\s*)?\{\s*\}`},
	})
}
