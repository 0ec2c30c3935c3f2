package parser

import (
	"cmp"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/verifier"
)

// SARIF reads a SARIF 2.1.0 log from any tool. A result without a level takes
// its rule's, and then the format's default, which is a warning.
func SARIF() verifier.Parser { return format(readSARIF) }

type sarifRun struct {
	Tool struct {
		Driver     sarifComponent
		Extensions []sarifComponent
	}
	Results     []*sarifResult
	Invocations []sarifInvocation
	Bases       map[string]sarifArtifact `json:"originalUriBaseIds"`
	ColumnKind  string
	Artifacts   []struct{ Location sarifArtifact }
}

type sarifComponent struct {
	Name  string
	Rules []sarifRule
}

type sarifRule struct {
	ID       string
	Messages map[string]sarifMessage `json:"messageStrings"`
	Default  struct{ Level string }  `json:"defaultConfiguration"`
}

type sarifInvocation struct {
	Successful *bool         `json:"executionSuccessful"`
	Execution  []sarifResult `json:"toolExecutionNotifications"`
	Settings   []sarifResult `json:"toolConfigurationNotifications"`
}

type sarifResult struct {
	RuleID                      string
	RuleIndex                   *int
	Rule                        struct{ ID string }
	Kind, Level, BaselineState  string
	Message                     sarifMessage
	Locations, RelatedLocations []sarifLocation
	Suppressions                []struct{ Status string }
}

type sarifMessage struct {
	Text, Markdown, ID string
	Arguments          []string
}

type sarifLocation struct {
	Physical struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   struct{ StartLine, StartColumn, EndLine, EndColumn int }
	} `json:"physicalLocation"`
	Message *sarifMessage
}

type sarifArtifact struct {
	URI   string
	Base  string `json:"uriBaseId"`
	Index *int
}

func readSARIF(r *run, data []byte) error {
	runs := 0
	err := requireDocuments(data, '{', func(log *struct{ Runs list[sarifRun] }) error {
		if !log.Runs.present {
			return errOtherObject
		}
		for i := range log.Runs.items {
			addSARIFRun(r, &log.Runs.items[i])
			runs++
		}
		return nil
	})
	if runs == 0 {
		r.complain("the SARIF log has no run")
	}
	return err
}

// A sarifReader resolves the references within one run of a log.
type sarifReader struct {
	*run
	log   *sarifRun
	rules map[string]*sarifRule
	unit  unit
}

func addSARIFRun(r *run, log *sarifRun) {
	s := sarifReader{run: r, log: log, rules: map[string]*sarifRule{}, unit: utf16Units}
	for _, component := range append(log.Tool.Extensions, log.Tool.Driver) {
		for i := range component.Rules {
			s.rules[component.Rules[i].ID] = &component.Rules[i]
		}
	}
	tool := strings.ToLower(log.Tool.Driver.Name)
	switch {
	case log.ColumnKind == "unicodeCodePoints", tool == "ruff":
		s.unit = codePoints
	case tool == "golangci-lint", tool == "staticcheck":
		s.unit = byteUnits
	}
	first := len(r.Diagnostics)
	for _, result := range log.Results {
		s.addResult(tool, cmp.Or(result, &sarifResult{}))
	}
	if tool == "golangci-lint" {
		settleGolangci(r, first)
	}
	for _, invocation := range log.Invocations {
		for _, notice := range append(invocation.Execution, invocation.Settings...) {
			if notice.Level == "error" {
				r.complain(log.Tool.Driver.Name + ": " + notice.Message.Text)
			}
		}
		if invocation.Successful != nil && !*invocation.Successful {
			r.complain(log.Tool.Driver.Name + " says that it did not run successfully")
		}
	}
	// By the standard, a run that found nothing has an empty list.
	if log.Results == nil {
		r.complain("the SARIF log has a run without results")
	}
}

func (s *sarifReader) addResult(tool string, result *sarifResult) {
	if result.Kind == "pass" || result.Kind == "notApplicable" || result.BaselineState == "absent" {
		return
	}
	d := s.finding(result)
	silenced := len(result.Suppressions) > 0
	for _, suppression := range result.Suppressions {
		silenced = silenced && cmp.Or(suppression.Status, "accepted") == "accepted"
	}
	switch {
	case silenced:
		s.suppress(d)
	case tool == "golangci-lint":
		addGolangciFinding(s.run, d)
	case tool == "staticcheck" && (d.Rule == "config" || d.Rule == "compile"):
		if s.Incomplete = true; d.Rule == "compile" && d.Line > 0 {
			d.Severity, d.Class = diag.Error, goClass(d.Message)
			s.add(d)
		} else {
			addGoErrors(s.run, d.Message, d.Rule)
		}
	case d.Rule == "invalid-syntax":
		d.Class, s.Incomplete = diag.Syntax, true
		s.add(d)
	default:
		s.add(d)
	}
}

func (s *sarifReader) finding(result *sarifResult) diag.Diagnostic {
	d := diag.Diagnostic{Rule: cmp.Or(result.RuleID, result.Rule.ID)}
	rule := s.rules[d.Rule]
	if i, rules := result.RuleIndex, s.log.Tool.Driver.Rules; rule == nil && i != nil && 0 <= *i && *i < len(rules) {
		rule = &rules[*i]
	}
	rule = cmp.Or(rule, &sarifRule{})
	d.Rule = cmp.Or(d.Rule, rule.ID)

	level := cmp.Or(result.Level, rule.Default.Level, "warning")
	if d.Severity = severityOf(level); level == "none" || result.Level == "" && cmp.Or(result.Kind, "fail") != "fail" {
		d.Severity = diag.Info
	}
	m := &result.Message
	d.Message = fillPlaceholders(cmp.Or(m.Text, m.Markdown, rule.Messages[m.ID].Text, d.Rule), m.Arguments)

	related := result.RelatedLocations
	if len(result.Locations) > 0 {
		physical := &result.Locations[0].Physical
		d.File, d.Line, d.Column = s.file(physical.Artifact), physical.Region.StartLine, physical.Region.StartColumn
		if d.EndLine, d.EndColumn = physical.Region.EndLine, physical.Region.EndColumn; d.EndLine == 0 && d.EndColumn > 0 {
			d.EndLine = d.Line
		}
		s.tree.convertColumns(&d, s.unit)
		related = append(related, result.Locations[1:]...)
	}
	for _, other := range related {
		at := place{file: s.file(other.Physical.Artifact), line: other.Physical.Region.StartLine}
		at.column = s.tree.column(at.file, at.line, other.Physical.Region.StartColumn, s.unit)
		addRelated(&d, at, cmp.Or(other.Message, &sarifMessage{Text: "also here"}).Text)
	}
	return d
}

// fillPlaceholders replaces {0}, {1} and so on in a message.
func fillPlaceholders(message string, arguments []string) string {
	if len(arguments) == 0 {
		return message
	}
	pairs := []string{"{{", "{", "}}", "}"}
	for i, argument := range arguments {
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", tidy(argument))
	}
	return strings.NewReplacer(pairs...).Replace(tidy(message))
}

func (s *sarifReader) file(a sarifArtifact) string {
	if i := a.Index; a.URI == "" && i != nil && 0 <= *i && *i < len(s.log.Artifacts) {
		a = s.log.Artifacts[*i].Location
	}
	name := uriPath(a.URI)
	// A base may have a base of its own, and a broken log may have a circle.
	for depth := 0; depth < 8 && name != "" && a.Base != "" && !isAbs(name); depth++ {
		a = s.log.Bases[a.Base]
		name = path.Join(uriPath(a.URI), name)
	}
	return s.nearestPath(name)
}

// uriPath returns the path of a file URI or a relative reference. Some tools
// do not escape theirs, so one that cannot be unescaped stands as it is.
func uriPath(uri string) string {
	if rest, ok := strings.CutPrefix(uri, "file:"); ok {
		uri = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//")
		if uri != "" && hasDrive(uri[1:]) {
			uri = uri[1:]
		}
	}
	if unescaped, err := url.PathUnescape(uri); err == nil {
		return unescaped
	}
	return uri
}
