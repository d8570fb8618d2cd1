// Package twin adds to the shell's copy of package rdd a second RDD, PairRDD and Context, which are quick to compile against.
//
// Go compiles every method of RDD[T] again in each package that mentions it, and Context alone mentions enough
// such types to make 3,000 functions. But a method with a type parameter of its own is compiled only where it is
// called. So a twin has the same layout and the same methods, each with a parameter that is always inferred.
// Every function that takes or returns one of these types has a twin too.
package twin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Suffix turns a name into its twin's. It is a letter that nobody types.
const Suffix = "ʹ"

const inferredParameter = "[_ interface{ struct{} }]"

// IsType reports whether name is that of a type in package rdd that has a twin.
func IsType(name string) bool { return name == "RDD" || name == "PairRDD" || name == "Context" }

// Hide gives the twin types in a message their usual names.
var Hide = strings.NewReplacer("RDD"+Suffix, "RDD", "Context"+Suffix, "Context").Replace

// WriteOverlay writes to path a file for the go command's -overlay flag, which adds the twins to the library in
// the given folder. The changed source files go beside it.
func WriteOverlay(path, library string) error {
	files, err := parseFolder(filepath.Join(library, "rdd"))
	if err != nil {
		return err
	}
	functions := map[string]bool{}
	for _, f := range files {
		for _, decl := range f.syntax.Decls {
			if d, ok := decl.(*ast.FuncDecl); ok && d.Recv == nil && mentionsType(d.Type) {
				functions[d.Name.Name] = true
			}
		}
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, f := range files {
		changed := filepath.Join(filepath.Dir(path), filepath.Base(f.Name())+".twin")
		if err := os.WriteFile(changed, f.withTwins(functions), 0o600); err != nil {
			return err
		}
		overlay.Replace[f.Name()] = changed
	}
	encoded, _ := json.Marshal(overlay) // strings cannot fail
	return os.WriteFile(path, encoded, 0o600)
}

type file struct {
	*token.File
	source []byte
	syntax *ast.File
}

func parseFolder(dir string) (files []file, _ error) {
	listed, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	fset := token.NewFileSet()
	for _, entry := range listed {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			continue
		}
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		syntax, err := parser.ParseFile(fset, path, source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file{fset.File(syntax.Pos()), source, syntax})
	}
	return files, nil
}

// unqualified returns the identifiers in node that could stand for a name of the package.
func unqualified(node ast.Node) (found []*ast.Ident) {
	ast.PreorderStack(node, nil, func(n ast.Node, outer []ast.Node) bool {
		id, ok := n.(*ast.Ident)
		if !ok {
			return true
		}
		selector, _ := outer[len(outer)-1].(*ast.SelectorExpr)
		function, _ := outer[len(outer)-1].(*ast.FuncDecl)
		if (selector == nil || selector.Sel != id) && function == nil {
			found = append(found, id)
		}
		return true
	})
	return found
}

func mentionsType(node ast.Node) bool {
	return slices.ContainsFunc(unqualified(node), func(id *ast.Ident) bool { return IsType(id.Name) })
}

func hasTwin(decl ast.Decl) bool {
	switch d := decl.(type) {
	case *ast.GenDecl:
		return d.Tok == token.TYPE && IsType(d.Specs[0].(*ast.TypeSpec).Name.Name)
	case *ast.FuncDecl:
		if d.Recv != nil {
			return mentionsType(d.Recv)
		}
		// What an init function registers for a type goes for its twin too.
		return mentionsType(d.Type) || d.Name.Name == "init" && mentionsType(d)
	}
	return false
}

// withTwins returns the source, followed by the twins of its declarations. functions are those that have one.
func (f file) withTwins(functions map[string]bool) []byte {
	out := bytes.NewBuffer(slices.Clone(f.source))
	for _, decl := range f.syntax.Decls {
		if !hasTwin(decl) {
			continue
		}
		start, insertions := decl.Pos(), map[token.Pos]string{decl.End(): "\n"}
		if d, ok := decl.(*ast.FuncDecl); ok {
			if d.Recv == nil && functions[d.Name.Name] {
				insertions[d.Name.End()] = Suffix
			} else if d.Recv != nil && d.Type.TypeParams == nil {
				insertions[d.Name.End()] = inferredParameter
			}
			if d.Doc != nil { // for its directives
				start = d.Doc.Pos()
			}
		}
		for _, id := range unqualified(decl) {
			if IsType(id.Name) || functions[id.Name] {
				insertions[id.End()] = Suffix
			}
		}
		fmt.Fprintf(out, "\n//line :%d:1\n", f.Line(start)) // stacks show the original's lines
		for _, at := range slices.Sorted(maps.Keys(insertions)) {
			out.Write(f.source[f.Offset(start):f.Offset(at)])
			out.WriteString(insertions[at])
			start = at
		}
	}
	return out.Bytes()
}
