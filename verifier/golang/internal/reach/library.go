package reach

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/stairwell/stairwell/internal/state"
)

// libraries is what the packages outside the index can do to those inside.
// They are never edited, so it is enough to know how they can call back: by a
// function that they were handed, which its sender had to mention, through an
// interface that they declare, or by reflection.
type libraries struct {
	Unlisted bool             // nothing is known of them
	Unread   bool             // their imports are known, but not their sources, as in a container
	Called   map[string]bool  // shapes of interface methods, and names that reflection asks for
	Traits   map[string]trait // by import path, with those of the packages it imports
}

func (l *libraries) mayCall(method *decl) bool {
	return l.Unlisted || l.Unread || l.Called[method.Shape] || l.Called[method.Name]
}

func (l *libraries) traitsOf(importPath string) trait {
	if l.Unlisted && !isStandard(importPath) {
		return opaque
	}
	return l.Traits[importPath] | standardTraits(importPath)
}

// A listed package is an entry of "go list -json".
type listed struct {
	ImportPath, Dir            string
	Standard                   bool
	GoFiles, CgoFiles, Imports []string
	Module                     struct {
		Version string
		Replace *struct{ Version string }
	}
	Error *struct{ Err string }
}

// ListArgs returns the arguments of the go command whose output [Request.List] returns.
func ListArgs() []string {
	return []string{"list", "-e", "-deps", "-test", "-buildvcs=false", "-json=ImportPath,Dir,Standard,GoFiles,CgoFiles,Imports,Module,Error", "./..."}
}

// version returns the version of the package's module, if that fixes its contents.
func (p *listed) version() string {
	if p.Module.Replace != nil {
		return p.Module.Replace.Version
	}
	return p.Module.Version
}

// A library is what one package's own files do.
type library struct {
	Called []string
	Traits trait
	Unread bool
}

// readLibraries covers the given modules. It never fails: what it cannot find
// out, it assumes.
func readLibraries(ctx context.Context, r Request, x *index, modules []string) *libraries {
	all := &libraries{Called: map[string]bool{"Error/0/1": true}, Traits: map[string]trait{}}
	if r.Dir == "" {
		all.Unread = true
		return all
	}
	for _, module := range modules {
		name, key := "libraries-"+state.Key(module), librariesKey(r, x, module)
		stored := load[map[string]*libraries](r.CacheDir, name)[key]
		if stored == nil {
			var err error
			if stored, err = listLibraries(ctx, r, x, module); err != nil {
				all.Unlisted = true
				continue
			}
			if !r.Reversed { // where the list is the base's, and the key the edited tree's
				store(r.CacheDir, name, map[string]*libraries{key: stored})
			}
		}
		all.Unread = all.Unread || stored.Unread
		maps.Copy(all.Called, stored.Called)
		for name, t := range stored.Traits {
			all.Traits[name] |= t
		}
	}
	return all
}

// librariesKey covers what decides the set of libraries and their versions.
func librariesKey(r Request, x *index, module string) string {
	parts := map[string]bool{}
	for _, p := range x.sorted {
		for _, f := range p.files {
			prefix := fmt.Sprint(p.module, " ", f.isPortable(), " ")
			for _, i := range f.Imports {
				if x.imported[i.Path] == nil {
					parts[prefix+i.Path] = true
				}
			}
		}
	}
	manifests := []string{"go.work"}
	for dir := module; dir != "."; dir = path.Dir(dir) {
		manifests = append(manifests, path.Join(dir, "go.work"))
	}
	for dir := range x.modules {
		manifests = append(manifests, path.Join(dir, "go.mod"))
	}
	for _, name := range manifests {
		data, _ := directory(r.Dir).ReadFile(name) // a missing one counts as empty
		parts[name+" "+string(data)] = true
	}
	return state.Key(append(slices.Sorted(maps.Keys(parts)), r.Toolchain)...)
}

func listLibraries(ctx context.Context, r Request, x *index, module string) (*libraries, error) {
	packages, err := listOutside(ctx, r, x, module)
	if err != nil {
		return nil, err
	}
	name := "scans-" + state.Key(module)
	known := load[map[string]library](r.CacheDir, name)
	key := func(p *listed) string { return state.Key(r.Toolchain, p.Dir, p.version()) }
	scans, err := iter.MapErr(packages, func(p *listed) (library, error) {
		if scan, ok := known[key(p)]; ok || ctx.Err() != nil {
			return scan, ctx.Err()
		}
		return scanLibrary(p), nil
	})
	if err != nil {
		return nil, err
	}
	l, kept := &libraries{Called: map[string]bool{}, Traits: map[string]trait{}}, map[string]library{}
	for i := range packages { // a package is listed after those that it imports
		p, traits := &packages[i], scans[i].Traits
		kept[key(p)], l.Unread = scans[i], l.Unread || scans[i].Unread
		for _, shape := range scans[i].Called {
			l.Called[shape] = true
		}
		for _, name := range p.Imports {
			if traits |= l.Traits[name]; x.imported[name] != nil {
				traits |= opaque
			}
		}
		if p.Standard { // which runs no program on a test's behalf
			traits = traits&^(execs|namesBuilder) | standardTraits(p.ImportPath)
		}
		l.Traits[p.ImportPath] = traits
	}
	store(r.CacheDir, name, kept)
	return l, nil
}

func listOutside(ctx context.Context, r Request, x *index, module string) ([]listed, error) {
	out, err := r.List(ctx, module)
	if err != nil {
		return nil, err
	}
	var packages []listed
	for dec := json.NewDecoder(bytes.NewReader(out)); ; {
		var p listed
		if err := dec.Decode(&p); errors.Is(err, io.EOF) {
			return packages, nil
		} else if err != nil {
			return nil, err
		}
		if p.Error != nil { // even in our own code, it can hide imports
			return nil, errors.New(p.Error.Err)
		}
		// A package that is compiled again for a test is listed as "p [q.test]".
		p.ImportPath, _, _ = strings.Cut(p.ImportPath, " ")
		for i, name := range p.Imports {
			p.Imports[i], _, _ = strings.Cut(name, " ")
		}
		if tested := strings.TrimSuffix(strings.TrimSuffix(p.ImportPath, ".test"), "_test"); x.imported[tested] == nil {
			packages = append(packages, p)
		}
	}
}

func standardTraits(importPath string) trait {
	switch importPath {
	case "os/exec", "net/http/cgi":
		return execs
	case "go/build", "go/importer":
		return readsFiles | namesSource
	case "plugin":
		return opaque
	}
	return 0
}

func scanLibrary(p *listed) library {
	if !p.Standard && p.version() == "" {
		return library{Traits: opaque}
	}
	var l library
	reflective := slices.Contains(p.Imports, "reflect")
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		source, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return library{Unread: true}
		}
		if slices.Contains(p.Imports, "os/exec") && bytes.Contains(source, []byte(`"go"`)) {
			l.Traits |= namesBuilder
		}
		if !p.Standard && bytes.Contains(source, []byte("runtime.Caller")) {
			l.Traits |= seesLines
		}
		mayReflect := reflective && bytes.Contains(source, []byte(".Method"))
		if !mayReflect && !declaresMethods(source) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil {
			return library{Unread: true}
		}
		ast.Inspect(file, func(n ast.Node) bool {
			l.note(n, reflective)
			return true
		})
	}
	return l
}

// declaresMethods spares most files from being parsed.
func declaresMethods(source []byte) bool {
	for {
		_, rest, found := bytes.Cut(source, []byte("interface"))
		if !found {
			return false
		}
		source = bytes.TrimLeft(rest, " \t\r\n")
		if bytes.HasPrefix(source, []byte("/")) || bytes.HasPrefix(source, []byte("{")) && !bytes.HasPrefix(source, []byte("{}")) {
			return true
		}
	}
}

func (l *library) note(node ast.Node, reflective bool) {
	switch n := node.(type) {
	case *ast.InterfaceType:
		for _, method := range n.Methods.List {
			if t, ok := method.Type.(*ast.FuncType); ok && len(method.Names) == 1 && method.Names[0].IsExported() {
				l.Called = append(l.Called, shape(method.Names[0].Name, t))
			}
		}
	case *ast.CallExpr:
		switch {
		case !reflective || !isReflectiveCall(n):
		case len(n.Args) == 1 && literal(n.Args[0]) != "":
			l.Called = append(l.Called, literal(n.Args[0]))
		default:
			l.Traits |= reflects
		}
	}
}
