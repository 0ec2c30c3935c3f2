package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stairwell/stairwell/bench/internal/sh"
)

// A world is a project on a user's machine. Many edits are tried in it, so later ones meet the caches, stored
// results and second checkouts that earlier ones left.
type world struct {
	seed   uint64
	shape  shape
	clone  clone
	states []state

	base, start *project // on main, and on the user's branch
	tree        files    // the start's
	config      string
	old         failures // the base's

	bare sh.Shell // in the world's directory, with none of its states
	user sh.Shell // in the user's checkout
}

// newWorld draws a world, and touches nothing.
func newWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{seed: seed, shape: weighted(r, shapes, func(s shape) int { return s.weight }), clone: pick(r, clones)}
	w.states, w.base = chooseStates(r, w.shape), generate(r)
	for _, st := range w.states {
		if st.plant != nil {
			st.plant(w.base, r)
		}
	}
	w.base.settle()
	w.start = w.base.clone()
	for _, st := range w.states {
		if st.branch != nil {
			st.branch(w.start, r)
		}
	}
	return w
}

func (w *world) String() string {
	words := []string{w.shape.name, w.clone.name}
	for _, st := range w.states {
		words = append(words, st.name)
	}
	return strings.Join(words, " ")
}

const gitconfig = `[user]
name = Dev
email = dev@example.invalid
[init]
defaultBranch = main
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
[gc]
auto = 0
`

// newShell leaves out what the caller's machine or CI job would tell the tools, and keeps them off the network.
func newShell(dir, checks string) sh.Shell {
	const dropped = "CI CI_* GITHUB_* GITLAB_* GIT_* CHECKS_* CLAUDE* VIRTUAL_ENV PYTHON* CARGO_TARGET_DIR GOWORK"
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return matches(dropped, name)
	})
	if tsc, err := exec.LookPath("tsc"); err == nil {
		env = append(env, "TOOL_MODULES="+filepath.Dir(filepath.Dir(tsc)))
	}
	return sh.Shell{Dir: dir, Timeout: 10 * time.Minute, CPU: new(time.Duration), Env: append(env,
		"WORLD="+dir, "CHECKS="+checks, "CHECKS_CACHE_DIR="+filepath.Join(dir, "cache"), "NO_COLOR=1",
		"GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
		"GOPROXY=off", "GOTOOLCHAIN=local", "CARGO_NET_OFFLINE=true", "npm_config_offline=true", "PIP_NO_INDEX=1",
	)}
}

// shellIn returns the bare shell in another directory.
func (w *world) shellIn(dir string) sh.Shell {
	shell := w.bare
	shell.Dir = dir
	return shell
}

func (w *world) build(ctx context.Context, dir, checks string) error {
	w.bare = newShell(dir, checks)
	w.user = w.shellIn(filepath.Join(dir, "work"))
	if err := sh.WriteFiles(dir, files{"gitconfig": gitconfig}); err != nil {
		return err
	}
	if err := w.publish(ctx); err != nil {
		return err
	}
	return w.checkOut(ctx)
}

// publish makes the repository that the user clones.
func (w *world) publish(ctx context.Context) error {
	configured := w.base
	if slices.ContainsFunc(w.states, func(st state) bool { return st.late }) {
		configured = w.base.mended()
	}
	first, err1 := w.shape.render(configured)
	green, err2 := w.shape.render(w.base.mended())
	base, err3 := w.shape.render(w.base)
	start, err4 := w.shape.render(w.start)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	w.tree = start

	var err error
	if w.old, err = w.pipeline(ctx, base); err != nil {
		return err
	}
	if planted := !maps.Equal(base, green); planted != (len(w.old) > 0) || w.old.unplanted() {
		return fmt.Errorf("the base's failures are not those planted in it: %q", w.old)
	}

	origin := w.shellIn(filepath.Join(w.bare.Dir, "origin"))
	commit := func(tree files, then ...string) error {
		if err := sh.WriteFiles(origin.Dir, tree); err != nil {
			return err
		}
		const save = "git init -q && git add -A && git commit -q --allow-empty -m work"
		return origin.Must(ctx, append([]string{save}, then...)...)
	}
	if err := commit(first, w.shape.install, `"$CHECKS" init`); err != nil {
		return err
	}
	written, err := os.ReadFile(filepath.Join(origin.Dir, "checks.yaml"))
	if err != nil {
		return err
	}
	w.config = w.adapt(string(written))
	base["checks.yaml"] = w.config
	if err := commit(base, "git checkout -qb work"); err != nil {
		return err
	}
	if err := sh.WriteFiles(origin.Dir, start); err != nil {
		return err
	}
	return origin.Must(ctx, "git diff --quiet || git commit -qam earlier", "git checkout -q main")
}

var setupKey = regexp.MustCompile(`(?m)^setup:.*\n( .*\n)*`)

// adapt makes the user's changes to what init wrote.
func (w *world) adapt(config string) string {
	if w.shape.install != "" {
		config = setupKey.ReplaceAllString(config, "") + "setup: " + w.shape.install + "\n"
	}
	for _, st := range w.states {
		if key, _, ok := strings.Cut(st.config, ":"); ok && !strings.Contains(config, "\n"+key+":") {
			config += st.config + "\n"
		}
	}
	return config
}

// checkOut clones the repository and puts the machine in the world's states.
func (w *world) checkOut(ctx context.Context) error {
	if err := w.bare.Must(ctx, w.clone.script); err != nil {
		return err
	}
	ignored := maps.Clone(w.tree)
	maps.DeleteFunc(ignored, func(path, _ string) bool { return !strings.HasPrefix(path, ignoredDir) })
	if err := sh.WriteFiles(w.user.Dir, ignored); err != nil {
		return err
	}
	if err := w.user.Must(ctx, w.shape.install); err != nil {
		return err
	}
	expand := strings.NewReplacer("$WORLD", w.bare.Dir, "$PATH", os.Getenv("PATH"))
	for _, st := range w.states {
		if err := w.user.Must(ctx, st.script); err != nil {
			return err
		}
		for _, variable := range st.env {
			w.user.Env = append(slices.Clip(w.user.Env), expand.Replace(variable))
		}
		if st.warm {
			if _, err := w.shape.failures(ctx, w.user); err != nil {
				return err
			}
		}
	}
	return nil
}

// An edit is what an agent does in one turn.
type edit struct {
	number int
	steps  []string
	tree   files
	script string // makes it in the user's checkout
	flags  string // for run
	order  []int  // of the drivers, since the first one warms caches for the rest
}

// An agent may leave its work in the tree, stage it or commit it.
var endings = []string{"true", "true", "git add -A", "git add -A && git commit -qm edit"}

// edit draws the edit with that number, which depends on no other.
func (w *world) edit(number int) (*edit, error) {
	r := rand.New(rand.NewPCG(w.seed, uint64(number)))
	e := &edit{number: number, tree: w.tree, flags: pick(r, runFlags), order: r.Perm(len(drivers))}
	for maps.Equal(e.tree, w.tree) {
		var p *project
		var err error
		p, e.steps = w.start.edited(r)
		if e.tree, err = w.shape.render(p); err != nil {
			return nil, err
		}
	}
	var script strings.Builder
	script.WriteString("set -e\n")
	for _, path := range slices.Sorted(maps.Keys(w.tree)) {
		if _, kept := e.tree[path]; !kept {
			fmt.Fprintf(&script, "rm %s\n", path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(e.tree)) {
		if text := e.tree[path]; text != w.tree[path] {
			fmt.Fprintf(&script, "mkdir -p \"$(dirname %[1]s)\"\ncat >%[1]s <<'END'\n%[2]sEND\n", path, text)
		}
	}
	script.WriteString(pick(r, endings) + "\n")
	name := fmt.Sprintf("edit%d.sh", number)
	e.script = `sh "$WORLD/` + name + `"`
	return e, sh.WriteFiles(w.bare.Dir, files{name: script.String()})
}

// reset takes an edit back, and leaves ignored files as they are.
func (w *world) reset(ctx context.Context) error {
	return w.user.Must(ctx, "git reset -q --hard origin/work && git clean -qfd")
}
