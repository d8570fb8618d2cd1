package entry

import (
	"slices"
	"testing"
)

func TestIncomplete(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {"f(", "x := 1 +", "r.", "r. // comment", "func f() {\n\tif x {\n\t}", "s := `a\nb", "/* a", "for i := 0;", "x := []int{1,", "outer:"},
		false: {"", "// comment", "x++", "f(1)", "f(]", "f())", `f("a`, "f('", "x := 1;", "s := `(`", `"{"`, "for i := 0; i < 1; i++ {}",
			"if x", "f(#"},
	} {
		for _, text := range texts {
			if got := Incomplete(text + "\n"); got != want {
				t.Errorf("Incomplete(%q) = %v", text, got)
			}
		}
	}
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		"a := 1; b := 2\nc := 3\n":                           {"a := 1; b := 2", "c := 3"},
		"package main\nimport \"a\"\nimport \"b\"\nx\n":      {"import \"a\"\nimport \"b\"", "x"},
		"x := 1; func f() {}; type T int\nconst c = 1; f()":  {"x := 1", "func f() {}; type T int\nconst c = 1", "f()"},
		"func(a int) T { return 0 }(1); func (t T) m() {}":   {"func(a int) T { return 0 }(1)", "func (t T) m() {}"},
		"func() T[int] { for {} }(); func (T) m[U any]() {}": {"func() T[int] { for {} }()", "func (T) m[U any]() {}"},
		"for i := 0;\ni < 1;\ni++ {}\n":                      {"for i := 0;\ni < 1;\ni++ {}"},
		"func f() {}\nfunc (T) f() {}\nfunc (t *T) f() {}":   {"func f() {}\nfunc (T) f() {}", "func (t *T) f() {}"},
		"f(1,\n":         {"f(1,\n"},
		"; // nothing\n": nil,
	} {
		var got []string
		for _, p := range (Input{Text: text}).Split() {
			got = append(got, p.text())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q splits into %q", text, got)
		}
	}
}

func TestOneLine(t *testing.T) {
	for text, want := range map[string]string{
		"x  := 1 // kept\n":                          "x  := 1 // kept",
		"func f() {\n\ta() // dropped\n\tb()\n}\n":   "func f() { a(); b() }",
		"r.\n\tMap(f,\n\t\tg,\n\t).\n\tCount(ctx)\n": "r.Map(f, g, ).Count(ctx)",
		"s := `a\n\"b\"`\n":                          `s := "a\n\"b\""`,
	} {
		if got := OneLine(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
