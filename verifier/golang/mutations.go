package golang

import (
	"runtime"

	"github.com/stairwell/stairwell/verifier/language"
)

func mutations() language.Mutations {
	// A result's type says what a function could return instead.
	returns := func(types, with string) language.Mutation {
		return language.Mutation{Kind: language.ChangedReturn, Pattern: `^\s*return (.*[^{(,&|+])$`,
			Within: `\) (?:` + types + `) \{$`, With: with}
	}
	returnsWithError := func(types, with string) language.Mutation {
		return language.Mutation{Kind: language.ChangedReturn, Pattern: `^\s*return (.+), nil$`,
			Within: `\) \(` + types + `, error\) \{$`, With: with}
	}
	own := []language.Mutation{
		{Kind: language.WrongType, Pattern: `^(?:func .*?|\t\w+ +)\b(int|string|bool|float64)\b`,
			Swap: []string{"int", "string", "bool", "float64"}},
		returns(`u?int\d*|float\d+|time\.Duration`, "0"),
		returns(`string`, `""`),
		returns(`bool`, "!($1)"),
		returns(`(?:\*|\[\]|map\[)\S+`, "nil"),
		returnsWithError(`u?int\d*`, "0"),
		returnsWithError(`string`, `""`),
		returnsWithError(`(?:\*|\[\]|map\[)\S+`, "nil"),
	}
	// No test builds another system's files here, so each break in them would survive.
	skip := language.Patterns{"test/", "tests/"}
	for _, system := range []string{"linux", "darwin", "windows", "freebsd", "netbsd", "openbsd", "solaris", "plan9", "js", "wasip1"} {
		if system != runtime.GOOS {
			skip = append(skip, "*_"+system+".go")
		}
	}
	return language.Mutations{
		Skip: skip, Support: "*testing.",
		Rules: append(language.CommonMutations(`^func |^\s*type `, "V2"), own...),
	}
}
