package parser

import (
	"path"
	"slices"
	"strings"

	"github.com/stairwell/stairwell/diag"
	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/verifier"
)

// TSC reads the output of the TypeScript compiler, plain or with --pretty. A
// syntax error hides all type errors, and so makes the run incomplete. An error
// in the settings is no finding, since it can stop the check altogether.
func TSC() verifier.Parser { return format(readTSC).of("tsc") }

type tscLine struct {
	at                      place
	severity, rule, message string
	code                    int
}

func readTSC(r *run, data []byte) error {
	output := plain(data)
	r.repeats = true
	first, foreign := len(r.Diagnostics), false
	var last *diag.Diagnostic
	for rest := output; rest != ""; {
		var line, more string
		line, rest = cutLine(rest)
		f, ok := parseTSCLine(line)
		switch {
		case ok:
			more, rest = cutIndented(rest)
			last = addTSCLine(r, f, more)
		case last != nil && strings.HasPrefix(line, "  ") && !isIndented(line[2:]):
			addTSCRelated(r, last, line[2:], rest)
		case last == nil || !isDigit((line + " ")[0]):
			r.followBanner(line)
			foreign = foreign || !isBanner(line) && !tscChatter().MatchString(line)
		}
	}
	if len(r.Diagnostics) > first {
		r.Incomplete = r.Incomplete || !strings.HasSuffix(output, "\n")
	} else if foreign && r.trouble == "" {
		return excuseProse(r, data, errOnlyProse, tscChatter().MatchString)
	}
	return nil
}

// parseTSCLine reads "file(1,2): error TS3: text", "file:1:2 - error TS3: text"
// or "error TS3: text".
func parseTSCLine(line string) (f tscLine, ok bool) {
	if isIndented(line) {
		return f, false
	}
	for from := 0; ; {
		i := strings.Index(line[from:], " TS")
		if i < 0 {
			return f, false
		}
		head, tail := line[:from+i], line[from+i+1:]
		from += i + 1
		var rest string
		if f.code, rest, ok = cutNumber(tail[2:]); !ok || !strings.HasPrefix(rest, ": ") {
			continue
		}
		f.rule, f.message = tail[:len(tail)-len(rest)], rest[2:]
		space := strings.LastIndexByte(head, ' ')
		head, f.severity = head[:space+1], head[space+1:]
		if severityOf(f.severity) == "" {
			return f, false
		}
		if position, pretty := strings.CutSuffix(head, " - "); pretty {
			f.at, ok = parsePlace(position)
		} else if open := strings.LastIndexByte(head, '('); open > 0 {
			f.at.file = head[:open]
			f.at.line, rest, ok = cutNumber(head[open+1:])
			f.at.column, rest, _ = cutNumber(strings.TrimPrefix(rest, ","))
			ok = ok && rest == "): "
		} else {
			ok = head == ""
		}
		return f, ok
	}
}

func addTSCLine(r *run, f tscLine, more string) *diag.Diagnostic {
	severity := severityOf(f.severity)
	if name := path.Base(f.at.file); f.at.file == "" || strings.HasSuffix(name, ".json") &&
		text.ContainsAny(name, "tsconfig", "jsconfig") {
		if severity == diag.Error {
			r.complain(strings.TrimPrefix(f.at.file+": ", ": ") + f.rule + ": " + f.message)
		}
		return nil
	}
	d := r.resolve(f.at, utf16Units).finding(f.message)
	if more != "" {
		d.Message += "\n" + more
	}
	d.Rule, d.Severity, d.Class = f.rule, severity, tscClass(f.code)
	r.Incomplete = r.Incomplete || d.Class == diag.Syntax
	return r.add(d)
}

// addTSCRelated reads "file:1:2 - text". Before version 7 the text came on a
// line of its own, after two lines of source.
func addTSCRelated(r *run, d *diag.Diagnostic, line, following string) {
	position, message, inline := strings.Cut(line, " - ")
	at, ok := parsePlace(position)
	if !ok {
		return
	}
	for !inline && strings.HasPrefix(following, "    ") {
		message, following = cutLine(following)
	}
	addRelated(d, r.resolve(at, utf16Units), message)
}

// tscChatter matches the lines that a run without errors can print, under flags
// such as --verbose, --listFiles and --diagnostics.
var tscChatter = text.LazyRegexp(`^(?:[ \t]|Found 0 errors|TSFILE: |\[?\d+:\d.:)|^[^:]*:  \s*\d|` +
	`^(?:/|.:[/\\]).*\.(?:[mc]?[jt]s|[jt]sx|json)$`)

func tscClass(code int) diag.Class {
	// The parser's codes are below 2000, but so are these of the checker.
	checkerCodes := []int{
		1016, 1029, 1036, 1038, 1039, 1046, 1055, 1058, 1062, 1064, 1117, 1149, 1155, 1166, 1169, 1170, 1202, 1203, 1205, 1206,
		1208, 1219, 1238, 1239, 1240, 1241, 1254, 1261, 1270, 1272, 1286, 1287, 1294, 1295, 1308, 1309, 1320, 1323, 1343, 1345,
		1355, 1360, 1361, 1362, 1363, 1371, 1375, 1378, 1431, 1432, 1444, 1446, 1448, 1470, 1471, 1479, 1484, 1485, 1501, 1541, 1543,
	}
	switch code {
	case 1192, 1259, 2304, 2305, 2306, 2307, 2503, 2552, 2580, 2582, 2591, 2593, 2614, 2694, 2724, 2792, 2834, 2835, 2882, 6305, 7016:
		return diag.Resolution
	case 6133, 6138, 6192, 6196, 6198:
		return diag.Style
	case 2657, 2809, 17002, 17008, 17014, 17015:
		return diag.Syntax
	}
	if code < 2000 && !slices.Contains(checkerCodes, code) || 8002 <= code && code <= 8017 {
		return diag.Syntax
	}
	return diag.Type
}
