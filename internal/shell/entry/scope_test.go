package entry

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hibana-go/hibana/internal/shell/prompt"
	"github.com/hibana-go/hibana/internal/shell/twin"
)

var archives = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	library, _ := filepath.Abs("../../..")
	overlay := filepath.Join(dir, "overlay")
	if err := twin.WriteOverlay(overlay, library); err != nil {
		return nil, err
	}
	list := exec.Command("go", "list", "-overlay", overlay, "-export", "-deps", "-f={{.ImportPath}} {{.Export}}", promptPath)
	list.Stderr = os.Stderr
	return list.Output()
})

type testPackages struct{ types.Importer }

func (testPackages) ByName() map[string][]string {
	return map[string][]string{
		"fmt": {"fmt"}, "url": {"net/url"}, "binary": {"encoding/binary"}, "rand": {"math/rand", "math/rand/v2"}, "rdd": {rddPath},
	}
}

// testScope type-checks each file that it makes, in place of the compiler.
type testScope struct {
	*Scope
	t *testing.T
}

func newTestScope(t *testing.T) testScope {
	listed, err := archives()
	if err != nil {
		t.Fatal(err)
	}
	return testScope{NewScope(testPackages{importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		_, file, _ := strings.Cut("\n"+string(listed), "\n"+path+" ")
		file, _, _ = strings.Cut(file, "\n")
		return os.Open(file)
	})}), t}
}

func (s testScope) try(text string) (last *Entry, err error) {
	s.t.Helper()
	for _, part := range (Input{"in", 1, text}).Split() {
		if last, err = s.Translate(part); err != nil {
			return nil, err
		}
		if s.Commit(last); last.Sources == nil {
			continue
		}
		source := last.Sources[len(last.Sources)-1]
		if err := s.compile(source); err != nil {
			s.t.Fatalf("%s: %v in\n%s", part.text(), err, source)
		}
	}
	return last, nil
}

func (s testScope) compile(source string) error {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, 0)
	if err == nil {
		_, err = (&types.Config{Importer: s.packages}).Check("shell", fset, []*ast.File{file}, nil)
	}
	return err
}

func (s testScope) enter(text string) *Entry {
	s.t.Helper()
	e, err := s.try(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return e
}

func TestSessionsCompile(t *testing.T) {
	for _, c := range []struct{ session, expression, typ string }{
		{"x := 1\nx := fmt.Sprint(x)", "x", "string"},
		{"x := 1\nfunc f() int { return x }\nx := \"\"\ny := f()", "y", "int"},
		{"func f(a, b int) int { return min(a, b) }\nmin, len := 1, 2\ny := f(min, len)", "y", "int"},
		{"url, err := url.Parse(\"\")\nhost := url.Host", "url", "*url.URL"},
		{"a := rand.Intn(2)\nb := rand.IntN(2)\nr := rand.NewPCG(1, 2)", "r", "*rand.PCG"},
		{"import f \"fmt\"\nfunc g() string { return f.Sprint() }\nf := 1\ns := g()", "s", "string"},
		{"import _ \"fmt\"", "1.5", "float64"},
		{"type T struct{ a int }\nold := []T{{a: 1}}\ntype T string\nold[0].a; T(\"\")", "old", "[]T(earlier)"},
		{"type A struct{ n int }\na := A{}\nfunc (A) m() {}\ntype B struct{ *A }\nb := B{A: &a}; b.A.m()", "b.A", "*A"},
		{"type L[T any] struct{ v T }\nl := L[int]{}\nfunc (l *L[T]) to[U any](u U) U { return u }\ns := l.to(\"\")", "s", "string"},
		{"type T int\nfunc (T) m() int { return 0 }\nfunc (T) m() string { return \"\" }\nv := T(0).m()", "v", "string"},
		{"const (\na = iota\nb\n)\na\nconst a = \"\"\nv := [b]string{a}", "v", "[1]string"},
		{"v := struct{ a int `k:\"x.y\"`; f func(...error) <-chan int }{}\nv.f", "v.a", "int"},
		{"n := sc.Range(0, 1).Count(ctx)\nn = sc.Range(0, n).Count(ctx)\nn += 1", "n", "int64"},
		{"var (\na, b int\n)\nouter: for a = range 2 { break outer }\n(a); len(\"\"); nil; -b", "a", "int"},
		{"func init() {}\nfunc main() {}\nmain()", "main", "func()"},
		{"ch := make(chan int)\nfunc f() { type T struct{}; ch <- 1; f() }\ngo f(); <-ch", "ch", "chan int"},
		{"type T struct{ n int }\nfunc (t T) get() int { return t.n }", "T", "type T struct{n int}\n    get() int"},
	} {
		s := newTestScope(t)
		s.enter(c.session)
		if got, err := s.TypeOf(Input{Text: c.expression}, 0); got != c.typ {
			t.Errorf("after %q, %s is %q, %v", c.session, c.expression, got, err)
		}
	}
}

func TestMistakesArePlacedAndDefineNothing(t *testing.T) {
	s := newTestScope(t)
	s.enter("kept := 1\ntype T int\nfunc (T) m() {}\nfunc use() { T(0).m() }")
	for text, want := range map[string]string{
		"kept := nope":                    "in:1:9: undefined: nope\n    kept := nope\n            ^",
		"kept := f(\n\t\"é\", 1 2)":       "in:2:10: syntax error: missing ',' in argument list\n        \"é\", 1 2)\n               ^",
		"kept := f(1,":                    "in:1:13: syntax error: unexpected end of input",
		"}; func x() {":                   "in:1:2: syntax error",
		"func kept() int { return \"\" }": "in:1:26: cannot use",
		"func kept()":                     "in:1:1: missing function body",
		"kept := fmt.Nope":                "in:1:13: undefined: fmt.Nope",
		"if true { kept := 1 }":           "in:1:11: declared and not used",
		"kept := 1; return":               "in:1:12: return is outside a function",
		"kept := binary.BigEndian":        "in:1:1: cannot keep kept for later entries: package encoding/binary does not export the type bigEndian",
		"import kept \"no/such\"":         "in:1:13: could not import no/such",
		"import . \"fmt\"":                "in:1:8: the prompt has no dot imports",
		"func (T) m(int) {}":              "in:1:1: an earlier declaration would no longer compile: in:4: not enough arguments",
		"func (int) m() {}":               "in:1:7: cannot define new methods",
	} {
		if _, err := s.try(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v\nwant %s", text, err, want)
		}
	}
	s.enter("kept++; use()")
}

func TestOnlyMethodsAndGenericFunctionsMakeGlobals(t *testing.T) {
	s := newTestScope(t)
	s.enter("a, b, c := 1, 2, 3\nfunc fa() int { return a }\nfunc fb() int { return b }\nfunc g[T any](T) int { return fb() + c }")
	if got := slices.Sorted(maps.Values(s.enter("fa() + fb() + g(0)").Globals)); !slices.Equal(got, []string{"b", "c"}) {
		t.Errorf("the globals are %v", got)
	}
}

func TestAnRDDKeepsItsTypeWhenThatGainsAMethod(t *testing.T) {
	s := newTestScope(t)
	s.enter("type T int\nr := sc.Parallelize([]T{1}); pair := rdd.Pair[T, T]{}")
	if notes := s.enter("func (T) m() {}").Notes; len(notes) != 1 || !strings.HasSuffix(notes[0], "define again: r") {
		t.Errorf("the notes are %q", notes)
	}
	s.enter("pair.Key.m(); r.Count(ctx)")
}

func TestVariablesAreLetGoOnceNothingNamesThem(t *testing.T) {
	s := newTestScope(t)
	defined := s.enter("dropped, used := 1, 2").Variables
	s.enter("func f() int { return used }\ndropped, used := 3, 4")
	if live := s.Cells(); live[defined[0].Cell] || !live[defined[1].Cell] || !live[prompt.SC] {
		t.Errorf("of %v, the live cells are %v", defined, live)
	}
}

func TestComplete(t *testing.T) {
	s := newTestScope(t)
	s.enter("type row struct{ name string; url.URL }\nrows := sc.Parallelize([]row{})")
	for text, want := range map[string]string{
		"ro":                               "row rows",
		"bin":                              "binary",
		"fmt.Sprintl":                      "Sprintln",
		"rows.Filt":                        "Filter FilterMap",
		"rows.Cache().\nCol":               "Collect",
		"rows.Map(func(r row) int { r.n":   "name",
		"rows.Map(func(r row) int { r.Hos": "Host Hostname",
		"func f(limit int) { for range li": "limit",
		"if rows.IsE":                      "IsEmpty",
		"x := 1; sc.":                      "AddFile",
		"rdd.RD":                           "RDD",
		`"ro`:                              "",
		"nope.":                            "",
		"}) ro":                            "",
	} {
		word, names := s.Complete(text)
		if got := strings.Join(names, " "); !strings.HasSuffix(text, word) || got != want && (word != "" || want == "" || !slices.Contains(names, want)) {
			t.Errorf("%q completes %q as %q", text, word, got)
		}
	}
}

// FuzzScope checks that no text makes the shell itself panic.
func FuzzScope(f *testing.F) {
	for _, text := range []string{"func (", "func () m() {}", "type T = T", "func (x *x) _() {}", "import ()", "func _() {}; const _ = 1; type _ int", "`", "x: x:", "}{"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := newTestScope(t)
		s.Complete(text)
		OneLine(text)
		_, _ = s.TypeOf(Input{Text: text}, 0)
		for _, part := range (Input{Text: text}).Split() {
			if _, err := s.Translate(part); err != nil && err.Error() == "" {
				t.Error("an error says nothing")
			}
		}
	})
}
