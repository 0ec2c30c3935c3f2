package rust

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stairwell/stairwell/verifier/tool"
)

func tools() tool.Set {
	return tool.Set{
		{Prepare: ownBuildDirs},
		{
			Programs:  []string{"cargo", "rustfmt"},
			Wraps:     []string{"cargo run", "cargo xtask", "cargo make"},
			Prepare:   clearFingerprints,
			Variables: []string{"RUSTFLAGS", "RUSTUP_TOOLCHAIN"},
			Pins:      []string{"rust-toolchain", "rust-toolchain.toml"},
			Wants:     wantedFormat,
			Shim:      behindRustup,
			State: tool.State{
				Destinations: []tool.Destination{{Variable: "CARGO_INSTALL_ROOT", Bin: "bin"}},
				Stores:       []string{"CARGO_HOME", "RUSTUP_HOME"},
				// Not the finished programs: Cargo links those anew, unless their source is gone.
				SoundCaches: []string{"**/{debug,release}/{.fingerprint,build,deps,incremental}"},
			},
		},
	}
}

// wantedFormat has "cargo fmt --check" print its diffs, and takes those of one file.
func wantedFormat(command, file string, run func(string) ([]byte, int)) string {
	long := strings.Replace(command, " --message-format short", "", 1)
	if long == command || !strings.Contains(command, " --check") || strings.ContainsAny(command, ";&|<>$`{\n") {
		return ""
	}
	diffs, _ := run(long)
	var wanted strings.Builder
	for _, hunk := range strings.Split("\n"+string(diffs), "\nDiff in ") {
		if rest, ok := strings.CutPrefix(hunk, tool.Resolved(file)); ok {
			wanted.WriteString("line " + strings.TrimPrefix(strings.TrimPrefix(rest, ":"), " at line ") + "\n")
		}
	}
	return wanted.String()
}

// behindRustup knows a proxy by its being the same file as rustup.
func behindRustup(program string) (installed, defaults []string, ok bool) {
	proxy, err := os.Stat(program)
	rustup, rustupErr := os.Stat(filepath.Join(filepath.Dir(program), "rustup"))
	if err != nil || rustupErr != nil || !os.SameFile(proxy, rustup) {
		return nil, nil, false
	}
	user, _ := os.UserHomeDir() // without one, no program is found
	home := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(user, ".rustup"))
	return tool.Glob(home, "toolchains/*/bin"), []string{filepath.Join(home, "settings.toml")}, true
}

// A buildDir is by default inside the checkout, but can be moved out and shared.
type buildDir struct {
	key       string   // in the [build] table of Cargo's settings
	variables []string // the first that is set wins, and outranks the settings
}

var buildDirs = []buildDir{
	{"target-dir", []string{"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"}},
	{"build-dir", []string{"CARGO_BUILD_BUILD_DIR"}},
}

// find returns where Cargo is told to build, or "" if it is not.
func (b buildDir) find(l *tool.Launch) string {
	for _, name := range b.variables {
		if value := l.Getenv(name); value != "" {
			return tool.From(l.Abs(l.Dir), value)
		}
	}
	var dirs []string
	for _, above := range tool.Ancestors(l.Abs(l.Dir)) {
		dirs = append(dirs, filepath.Join(above, ".cargo"))
	}
	for _, dir := range append(dirs, cmp.Or(l.Getenv("CARGO_HOME"), filepath.Join(l.Getenv("HOME"), ".cargo"))) {
		for _, name := range []string{"config.toml", "config"} {
			if value := readSetting(filepath.Join(dir, name), "build", b.key); value != "" {
				// The braces of a template can stand for Cargo's home.
				return tool.From(filepath.Dir(dir), strings.Replace(value, "{", "/{", 1))
			}
		}
	}
	return ""
}

func readSetting(file, table, key string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return "" // most do not exist
	}
	var settings map[string]any
	// Cargo will say what is wrong.
	_ = toml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings)
	values, _ := settings[table].(map[string]any)
	value, _ := values[key].(string)
	return value
}

// ownBuildDirs replaces the directories that another checkout shares. One of the
// user's own linked worktrees has no private directory, and uses its cache.
func ownBuildDirs(_ context.Context, l *tool.Launch) error {
	own := cmp.Or(l.Private, l.CacheDir)
	if len(l.Originals) == 0 || !l.Local || own == "" {
		return nil
	}
	for _, b := range buildDirs {
		if place := b.find(l); place != "" && !tool.Within(l.Root, tool.Resolved(place)) {
			l.Setenv(b.variables[0], filepath.Join(own, b.key))
		}
	}
	return nil
}

// clearFingerprints makes Cargo rebuild the tree's own crates after an edit that its times hide.
func clearFingerprints(_ context.Context, l *tool.Launch) error {
	var crates, targets, stale []string
	for _, manifest := range l.Files("Cargo.toml") {
		crates = append(crates, readSetting(l.Abs(manifest), "package", "name"))
		targets = append(targets, l.Abs(path.Join(path.Dir(manifest), "target")))
	}
	if crates == nil {
		return nil
	}
	for _, dir := range l.Values("--target-dir", "CARGO_TARGET_DIR") {
		targets = append(targets, tool.From(l.Abs(l.Dir), dir))
	}
	for _, b := range buildDirs {
		if dir := b.find(l); dir != "" {
			targets = append(targets, dir)
		}
	}
	outdated := l.Outdated(l.Paths(), 0)
	for _, target := range targets {
		for _, unit := range tool.Glob(target, "*/.fingerprint/*-*", "*/*/.fingerprint/*-*") {
			if name := filepath.Base(unit); slices.Contains(crates, name[:strings.LastIndex(name, "-")]) {
				stale = append(stale, tool.Glob(unit, "*")...)
			}
		}
	}
	return l.Discard(slices.DeleteFunc(stale, func(file string) bool { return !outdated(file) })...)
}
