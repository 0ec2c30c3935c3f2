package testbin

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
)

// MayNeedTests reports whether a package that was only compiled with its test files
// may not compile without them: it names what they declare, or they give one of its types a method.
func (l Listing) MayNeedTests(importPath string) bool {
	u := l[importPath]
	if u == nil || u.Export != "" {
		return false
	}
	declared, receivers := map[string]bool{}, []string{}
	for _, name := range u.TestGoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(u.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return false // its tests do not compile, which fails the run
		}
		for _, decl := range file.Decls {
			receivers = append(receivers, declare(decl, declared)...)
		}
	}
	delete(declared, "_")
	delete(declared, "init")
	return slices.ContainsFunc(receivers, func(name string) bool { return !declared[name] }) ||
		slices.ContainsFunc(slices.Concat(u.GoFiles, u.CgoFiles), func(name string) bool {
			return namesAny(filepath.Join(u.Dir, name), declared)
		})
}

// declare notes a declaration's names. For a method, it returns the name of its receiver's type.
func declare(decl ast.Decl, declared map[string]bool) []string {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			declared[decl.Name.Name] = true
			return nil
		}
		for _, field := range decl.Recv.List {
			for node := range ast.Preorder(field.Type) {
				if name, ok := node.(*ast.Ident); ok {
					return []string{name.Name}
				}
			}
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				declared[spec.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					declared[name.Name] = true
				}
			}
		}
	}
	return nil
}

func namesAny(file string, names map[string]bool) bool {
	source, err := os.ReadFile(file)
	if err != nil {
		return true
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		if _, kind, text := s.Scan(); kind == token.EOF || kind == token.IDENT && names[text] {
			return kind != token.EOF
		}
	}
}
