package parser

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// JUnit reads a JUnit XML report, as pytest, Vitest, Surefire and most other
// test runners write it. Each test with a failure or an error is one finding. A
// run with a failure is incomplete unless it is seen to have run every test.
func JUnit() verifier.Parser { return format(readJUnit) }

// A junitElement is any part of a report, since suites can nest in any way.
type junitElement struct {
	XMLName  xml.Name
	Attrs    []xml.Attr     `xml:",any,attr"`
	Text     string         `xml:",chardata"`
	Children []junitElement `xml:",any"`
}

func (e *junitElement) attr(name string) string {
	for _, a := range e.Attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e *junitElement) isFailure() bool {
	return e.XMLName.Local == "failure" || e.XMLName.Local == "error"
}

// A junitReader gathers what the reports of one run show.
type junitReader struct {
	*run
	qualify bool // a test's name starts with its class's, as many classes may share it
	claimed bool // a suite's own count says that something failed

	producer string // the name of the first root element
	total    int    // how many tests the root elements say they hold

	emptySuite, untimed, teardownFailed bool
}

// readJUnitReports reads any number of reports, one after another.
func readJUnitReports(r *run, data []byte, qualify bool) (*junitReader, error) {
	r.sawTests()
	j, first, documents := &junitReader{run: r, qualify: qualify}, len(r.Diagnostics), 0
	for data = legalXML(data); ; documents++ {
		start := bytes.Index(data, []byte("<testsuite"))
		if start < 0 {
			break
		}
		var root junitElement
		dec := xml.NewDecoder(bytes.NewReader(data[start:]))
		err := dec.Decode(&root)
		if data = data[start+int(dec.InputOffset()):]; err != nil && len(data) == 0 {
			return nil, errCutOff
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errForeign, err)
		}
		j.producer, j.total = cmp.Or(j.producer, root.attr("name")), j.total+number(root.attr("tests"))
		j.addElement(&root, "")
	}
	if documents == 0 {
		return nil, errors.New("the output holds no JUnit report")
	}
	if j.claimed && len(r.Diagnostics) == first {
		r.complain("the report counts failures, and names none")
	}
	return j, nil
}

func readJUnit(r *run, data []byte) error {
	listed := len(r.Tests)
	j, err := readJUnitReports(r, data, false)
	if err != nil {
		return err
	}
	const pytestFoundNoTests = 5
	if r.toolExit() == pytestFoundNoTests && len(r.Tests) == 0 {
		r.Skipped = "no tests ran"
	}
	// These leave the exit status as it was.
	if text.ContainsAny(ending(r.out.Stdout), "! stopping after ", "! _pytest.outcomes.Exit") ||
		bytes.Contains(r.out.Stdout, []byte(surefireDied)) {
		r.complain("the run stopped before every test had run")
	}
	if tests := r.Tests[listed:]; slices.ContainsFunc(tests, hasFailed) {
		j.requireProof(tests)
	}
	return nil
}

// legalXML removes what test output brings into a report and XML forbids.
func legalXML(data []byte) []byte {
	escapes := strings.NewReplacer("&#27;", "\x1b", "&#x1b;", "\x1b", "&#x1B;", "\x1b", "#x1B[", "\x1b[",
		"&#0;", "", "&#x0;", "")
	data = []byte(strings.ToValidUTF8(text.StripEscapes(escapes.Replace(string(data))), "\ufffd"))
	return slices.DeleteFunc(data, func(c byte) bool { return c < ' ' && c != '\n' && c != '\t' && c != '\r' })
}

// addElement records the tests and failures in an element of the named suite.
func (j *junitReader) addElement(e *junitElement, suite string) {
	switch name := e.XMLName.Local; {
	case name == "testsuite" || name == "testsuites":
		suite = e.attr("name")
		j.claimed = j.claimed || number(e.attr("failures"))+number(e.attr("errors")) > 0
		j.emptySuite = j.emptySuite || e.attr("tests") == "0"
	case name == "testcase":
		j.addTest(e, suite)
		return
	case e.isFailure():
		j.addFailures(&junitElement{}, "", []*junitElement{e})
		j.doubt("a suite failed outside its tests")
	}
	for i := range e.Children {
		j.addElement(&e.Children[i], suite)
	}
}

func (j *junitReader) addTest(c *junitElement, suite string) {
	class, name := c.attr("classname"), c.attr("name")
	ran := verifier.TestRun{Suite: cmp.Or(class, suite), Name: cmp.Or(name, class), Status: verifier.TestPassed}
	if j.qualify && name != "" && name != class {
		ran.Name = ran.Suite[strings.LastIndexByte(ran.Suite, '.')+1:] + "." + strings.TrimSuffix(name, "()")
	}
	if isAbs(ran.Suite) {
		ran.Suite = j.path(ran.Suite)
	}
	skipped := slices.Contains([]string{"notrun", "disabled", "skipped"}, c.attr("status"))
	var failures []*junitElement
	for inside := []*junitElement{c}; len(inside) > 0; inside = inside[1:] {
		e := inside[0]
		if skipped = skipped || e.XMLName.Local == "skipped"; e.isFailure() {
			failures = append(failures, e)
		}
		for i := range e.Children {
			inside = append(inside, &e.Children[i])
		}
	}
	switch {
	case failures != nil:
		ran.Status = verifier.TestFailed
		j.addFailures(c, ran.Name, failures)
	case skipped:
		ran.Status = verifier.TestSkipped
	case c.attr("time") == "0":
		j.untimed = true
	}
	j.Tests = append(j.Tests, ran)
}

func (j *junitReader) addFailures(c *junitElement, test string, failures []*junitElement) {
	d, class := diag.Diagnostic{Class: diag.Test, Test: test}, c.attr("classname")
	// A JavaScript runner's class name is the test's file.
	if d.File = j.nearestPath(c.attr("file")); d.File == "" && hasAnySuffix(class, scriptKinds...) {
		d.File = j.nearestPath(class)
	}
	var messages []string
	var frames []frame
	for _, failure := range failures[:min(len(failures), maxNotes)] {
		j.teardownFailed = j.teardownFailed || strings.HasPrefix(failure.attr("message"), "failed on teardown")
		words, own := readTrace(j.run, failure.Text)
		frames = append(frames, own...)
		messages = append(messages, junitMessage(failure.attr("message"), words))
		addNote(&d, failure.Text)
	}
	d.Message = strings.Join(messages, "\n")
	namedAfterFile := c.attr("name") == class && d.File != "" && strings.ContainsAny(class, "./")
	if failures[0].attr("message") == "collection failure" || namedAfterFile {
		d.Class = loadClass(d.Message)
		j.doubt("a test file failed to load")
	}
	if d.File != "" {
		d.Line = number(c.attr("line"))
	}
	placeAtFrames(&d, frames)
	j.add(d)
}

// junitMessage chooses between a failure's message, which some runners leave
// empty or always the same, and the words of its body.
func junitMessage(message, words string) string {
	switch strings.ToLower(message) {
	case "", "failed", "failure", "error", "test failed", "collection failure":
	default:
		return message
	}
	var marked []string // pytest marks the lines of the exception
	for line := range lines(words) {
		if rest, ok := strings.CutPrefix(line, "E   "); ok {
			marked = append(marked, rest)
		}
	}
	return cmp.Or(strings.Join(marked, "\n"), strings.TrimSpace(words), message)
}
