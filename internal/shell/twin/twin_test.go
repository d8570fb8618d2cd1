package twin

import (
	"path/filepath"
	"testing"
)

// Were the code behind a twin to mention a real type, each entry would again take seconds to compile.
func TestAllThatMentionsATypeHasATwin(t *testing.T) {
	files, err := parseFolder("../../../rdd")
	if err != nil || len(files) == 0 {
		t.Fatalf("%d files, %v", len(files), err)
	}
	for _, f := range files {
		if filepath.Base(f.Name()) == "precompiled.go" { // no code uses what it declares
			continue
		}
		for _, decl := range f.syntax.Decls {
			if mentionsType(decl) && !hasTwin(decl) {
				t.Errorf("%v mentions RDD, PairRDD or Context, but has no twin", f.Position(decl.Pos()))
			}
		}
	}
}
