package golang

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/stairwell/stairwell/diag/text"
	"github.com/stairwell/stairwell/internal/state"
	"github.com/stairwell/stairwell/verifier"
	"github.com/stairwell/stairwell/verifier/golang/internal/record"
	"github.com/stairwell/stairwell/verifier/golang/internal/testbin"
	"github.com/stairwell/stairwell/verifier/parser"
	"github.com/stairwell/stairwell/verifier/tool"
)

// testFlags is what the go command's settings mean for tests that we link and start ourselves.
type testFlags struct {
	shareable bool // every setting is understood
	fresh     bool // no pass is to be reused
	trimpath  bool
	parallel  int
	args      []string // for the binary
}

func (p *plan) testFlags() testFlags {
	_, local := p.runner.(verifier.Local)
	e := p.goEnv
	isNative := e.GOOS == e.GOHOSTOS && e.GOARCH == e.GOHOSTARCH
	f := testFlags{
		shareable: local && isNative && (e.GOOS == "linux" || e.GOOS == "darwin"),
		parallel:  runtime.GOMAXPROCS(0),
		args:      []string{"-test.paniconexit0", "-test.timeout=10m0s", "-test.v=test2json"},
	}
	for _, flag := range strings.Fields(e.GOFLAGS) {
		flag = strings.TrimLeft(flag, "-")
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "tags", "mod", "modfile", "modcacherw", "buildvcs", "v", "vet", "failfast":
		case "trimpath":
			f.trimpath = value != "false"
		case "p":
			n, _ := strconv.Atoi(value) // the go command refuses what is no number
			f.parallel = max(n, 1)
		case "count":
			f.fresh = true
		case "timeout", "short", "parallel", "fullpath":
			f.args = append(f.args, "-test."+flag)
		default:
			f.shareable = false
		}
	}
	return f
}

// runShared links and runs suites of one module. Any that it cannot is left as it was.
func (s *session) runShared(ctx context.Context, suites []*suite) {
	if len(suites) == 0 {
		return
	}
	// The tools prepare once for all processes, as they would for "go test".
	launch := tool.Launch{
		Root: s.in.Dir, Dir: suites[0].Root, Env: slices.Concat(suites[0].Env, s.env), ID: Test, Local: true,
		Words: []string{"go", "test"}, Calls: [][]string{{"go", "test"}}, Paths: func() []string { return s.tree().paths },
		Originals: s.in.Originals, NoCache: s.in.NoCache, CacheDir: s.in.CacheDir,
	}
	defer launch.Close()
	env, err := s.in.Tools.Prepare(ctx, &launch)
	scratch, scratchErr := launch.Scratch()
	if err != nil || scratchErr != nil {
		return
	}
	env = append(env, "PATH="+filepath.Join(s.goEnv.GOROOT, "bin")+string(os.PathListSeparator)+launch.Getenv("PATH"))
	converter := sync.OnceValue(func() string { return s.converter(ctx, suites[0].Package) })

	byCode := map[*testbin.Suite]*suite{}
	var codes []*testbin.Suite
	for _, t := range suites {
		byCode[t.code], codes = t, append(codes, t.code)
	}
	var wg conc.WaitGroup
	defer wg.Wait()
	slots := make(chan struct{}, s.flags.parallel)
	start := func(job func()) {
		wg.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			if ctx.Err() == nil {
				job()
			}
		})
	}
	wg.Go(func() { converter() })
	for _, binary := range testbin.Share(codes) {
		start(func() {
			if err := s.link(ctx, binary, scratch); err != nil || converter() == "" {
				return
			}
			for i, code := range binary.Suites {
				t := byCode[code]
				run := func() *attempt { return s.runSuite(ctx, t, binary, i, converter(), env) }
				start(func() { t.ended = s.settle(ctx, t, len(binary.Suites) > 1, run) })
			}
		})
	}
}

// converter finds the program behind "go tool test2json", or returns "". The go command builds
// it on demand, and takes as long to say where it is as a small package takes to test.
func (s *session) converter(ctx context.Context, pkg verifier.Package) string {
	note := filepath.Join(s.in.CacheDir, "test2json-"+state.Key(fmt.Sprint(s.goEnv)))
	if program, ok := state.ReadCache(note); ok && s.in.CacheDir != "" {
		if _, err := exec.LookPath(string(program)); err == nil {
			return string(program)
		}
	}
	answer, _ := s.ask(ctx, pkg, "go tool -n test2json") // without it, the tests run the ordinary way
	program := bytes.TrimSpace(answer)
	if s.in.CacheDir != "" {
		state.WriteCache(note, program)
	}
	return string(program)
}

func (s *session) link(ctx context.Context, binary *testbin.Binary, scratch string) error {
	dir, err := os.MkdirTemp(scratch, "go-build")
	if err != nil {
		return err
	}
	script, err := binary.Prepare(dir, s.goEnv.GOTOOLDIR)
	if err != nil {
		return err
	}
	root := s.goEnv.GOROOT // which the linker writes into the binary
	if s.flags.trimpath {
		root = ""
	}
	env := slices.Concat(s.env, s.gcTuning(), []string{"GOROOT=" + root})
	command := verifier.Command{Run: script, Parser: quietParser{}, Env: env}
	if _, err := command.Verify(ctx, verifier.Input{Dir: s.in.Dir}); err != nil {
		return err
	}
	return binary.Name()
}

func (s *session) runSuite(
	ctx context.Context, t *suite, b *testbin.Binary, i int, converter string, env []string,
) *attempt {
	_ = os.Remove(b.Log(i)) // only a second run finds one
	words := slices.Concat([]string{converter, "-t", "-p", t.Name, b.Program(i)}, s.flags.args)
	for i := range words {
		words[i] = text.ShellQuote(words[i])
	}
	command := verifier.Command{Run: strings.Join(words, " "), Dir: t.Dir, Env: env}
	command.Parser = verifier.ParserFunc(func(out verifier.Output) (verifier.Result, error) {
		result, err := parser.GoTest().Parse(out)
		if err != nil && out.Exit != 0 { // after a panic, it is the go command that reports the package's end
			out.Stdout = fmt.Appendf(slices.Clip(out.Stdout), `{"Action":"fail","Package":%q}`+"\n", t.Name)
			return parser.GoTest().Parse(out)
		}
		return result, err
	})
	var log bytes.Buffer
	// A file's time comes from a coarser clock than ours.
	began := time.Now().Add(-20 * time.Millisecond)
	result, err := command.Verify(ctx, verifier.Input{Dir: s.in.Dir, Change: s.in.Change, Log: &log})
	a := &attempt{result: result, err: err, log: log.Bytes()}
	if err == nil {
		a.record = record.New(record.Run{
			Suite: t.code, Traits: t.traits, Log: b.Log(i), Began: began, Getenv: s.getenv,
			Root: s.in.Dir, Dir: filepath.Join(s.in.Dir, filepath.FromSlash(t.Dir)),
		})
	}
	if a.record != nil && a.passed() {
		a.record.Passed, a.record.Result = true, result
	}
	return a
}
