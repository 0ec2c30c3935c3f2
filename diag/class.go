package diag

import "strings"

// A stage orders classes. Findings of no known class come after failing tests:
// most are a linter's.
type stage uint8

const (
	syntaxStage stage = iota
	resolutionStage
	typeStage
	testStage
	unknownStage
	styleStage
)

// stageOf returns the finding's stage, guessing if its parser could not tell.
func stageOf(d *Diagnostic) stage {
	switch d.Class {
	case Syntax:
		return syntaxStage
	case Resolution:
		return resolutionStage
	case Type:
		return typeStage
	case Test:
		return testStage
	case Style:
		return styleStage
	}
	switch {
	case d.Test != "":
		return testStage
	case d.IsOpaque():
		return unknownStage
	}
	if s := stageByRule(d.Rule); s != unknownStage {
		return s
	}
	s := stageByMessage(d.Message)
	if s == unknownStage && (fits(d.Rule, "TS9999") || fits(d.Rule, "E0999")) {
		return typeStage
	}
	return s
}

func stageByRule(rule string) stage {
	switch rule {
	case "syntax", "invalid-syntax", "syntax-error", "E999", "E0001":
		return syntaxStage
	case "no-undef", "F821", "name-defined", "import-not-found", "import-error", "undefined-variable",
		"reportUndefinedVariable", "reportMissingImports",
		"TS2304", "TS2305", "TS2307", "TS2552", "TS2724", "E0405", "E0412", "E0422", "E0425", "E0432", "E0433":
		return resolutionStage
	case "arg-type", "call-arg", "assignment", "return-value", "attr-defined", "reportArgumentType", "reportCallIssue":
		return typeStage
	case "TS6133", "TS6192", "TS6196":
		return styleStage
	}
	if len(rule) == len("TS1000") && fits(rule, "TS1999") {
		return syntaxStage
	}
	return unknownStage
}

// stageByMessage goes by the first phrase that it knows. It switches on words
// so as to read the message once, however many phrases there are.
func stageByMessage(message string) stage {
	message = message[:min(len(message), 200)]
	for word, rest := nextWord(message); word != ""; word, rest = nextWord(rest) {
		then := func(phrases ...string) bool {
			for _, p := range phrases {
				if strings.HasPrefix(rest, p) {
					return true
				}
			}
			return false
		}
		switch word {
		case "syntax", "Syntax", "SyntaxError", "IndentationError", "unterminated", "Unterminated", "unclosed":
			return syntaxStage
		case "parse", "Parse", "parsing", "Parsing", "unexpected", "Unexpected":
			if then(" error", " token", " EOF", " end of", " indent") {
				return syntaxStage
			}
		case "undefined", "Undefined", "undeclared", "unresolved", "Unresolved", "NameError", "ImportError", "ModuleNotFoundError":
			return resolutionStage
		case "cannot", "Cannot", "could", "Could":
			if then(" find", " resolve", " not import", " not resolve", " not find") {
				return resolutionStage
			}
			if then(" use", " convert", " assign", " infer") {
				return typeStage
			}
		case "no", "No", "not":
			switch {
			case then(" defined", " in std", " module named", " exported member", " required module"):
				return resolutionStage
			case then(" assignable", " enough", " implement", " attribute", " method named", " field", " exist on type"):
				return typeStage
			case then(" used"):
				return styleStage
			}
		case "mismatched", "mismatch", "incompatible", "Incompatible", "TypeError", "arguments":
			return typeStage
		case "unused", "Unused":
			return styleStage
		}
	}
	return unknownStage
}
