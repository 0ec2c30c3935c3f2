// Package rust describes Rust and its tools.
package rust

import (
	"unicode/utf8"

	"github.com/stairwell/stairwell/verifier/language"
	"github.com/stairwell/stairwell/verifier/language/lex"
	"github.com/stairwell/stairwell/verifier/rust/internal/tests"
)

// Language returns Rust.
func Language() language.Language {
	return language.Language{
		Name:       "Rust",
		Extensions: []string{".rs"},
		Tests:      language.Tests{Read: tests.Read, Inline: tests.Inline, Discovered: tests.Discovered},
		Code:       productCode,
		Syntax:     lexSyntax,
		Roles: language.Roles{
			Manifests: language.Patterns{"Cargo.toml"},
			Lockfiles: language.Patterns{"Cargo.lock"},
			Settings:  language.Patterns{"rust-toolchain"},
			Indexes:   language.Patterns{"mod.rs"},
		},
		Tools:      tools(),
		Directives: directives(),
		Signatures: &language.Signatures{Optional: []string{"Option"}},
		Graph:      graph,
		Init:       proposals,
		Mutations:  mutations(),
		Programs:   programs,
		Settings:   settings,
	}
}

var lexSyntax = lex.CStyle(lex.Syntax{
	Quotes:  []lex.Quote{{Mark: `"`, Multiline: true}},
	Nested:  true,
	Special: rustLiteral,
})

func rustLiteral(s *lex.Scanner, i int) int {
	switch s.Src[i] {
	case '\'':
		if _, size := utf8.DecodeRune(s.Src[i+1:]); s.At(i+1) != '\\' && s.At(i+1+size) != '\'' {
			return i + 1 // a lifetime or a label
		}
	case '"':
		hashes := i
		for s.At(hashes-1) == '#' {
			hashes--
		}
		if prefix := s.WordBefore(hashes); prefix == "r" || prefix == "br" || prefix == "cr" {
			return s.Until(hashes, i+1, append([]byte{'"'}, s.Src[hashes:i]...))
		}
	}
	return 0
}

func mutations() language.Mutations {
	own := []language.Mutation{
		{Kind: language.WrongType, Pattern: `(?:: |-> )([iu](?:8|16|32|64|size)|f64|bool)\b`, With: "String"},
		{Kind: language.ChangedReturn, Pattern: `^\s*return (.*[\w)\]]);$`, Unless: `return (?:true|false|Err|None|0)\b`,
			With: "Default::default()"},
		{Kind: language.DroppedAwait, Pattern: `(\.await)\b`},
	}
	return language.Mutations{
		StopAt: "#[cfg(test)]", Skip: language.Patterns{"build.rs", "benches/"},
		Rules: append(language.CommonMutations(`\bfn |^\s*#`, "_v2"), own...),
	}
}
