//go:build vet

package vet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	ServeIfTool()
	os.Exit(m.Run())
}

// expectation is a comment such as "// want writes: captured variable count".
type expectation struct{ line, rule, text string }

func expectations(t *testing.T) (all []expectation) {
	t.Helper()
	files, _ := filepath.Glob("testdata/*/*.go")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(content), "\n") {
			if _, want, ok := strings.Cut(line, "// want "); ok {
				rule, text, _ := strings.Cut(want, ": ")
				all = append(all, expectation{fmt.Sprintf("%s:%d:", file, i+1), rule, text})
			}
		}
	}
	return all
}

// compare matches lines of output with the comments in testdata. A line may end in its rule.
func compare(t *testing.T, lines []string) {
	t.Helper()
	for _, want := range expectations(t) {
		i := slices.IndexFunc(lines, func(line string) bool {
			message, rule, named := strings.Cut(line, "\x00")
			return strings.Contains(message, want.line) && strings.Contains(message, want.text) && (!named || rule == want.rule)
		})
		if i < 0 {
			t.Errorf("%s no finding of %s with %q", want.line, want.rule, want.text)
		} else {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	for _, line := range lines {
		t.Errorf("unexpected: %s", line)
	}
}

func TestMistakesAreFoundAndNothingElse(t *testing.T) {
	findings, err := Run(t.Context(), Config{Patterns: []string{"./testdata/job"}})
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range findings {
		t.Log(f)
		lines = append(lines, f.String()+"\x00"+f.Rule)
	}
	compare(t, lines)
}

func TestGoVetFindsTheSame(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "go", "vet", "-vettool", self, "./testdata/job", "./testdata/lib").CombinedOutput()
	if err == nil {
		t.Error("go vet succeeded")
	}
	compare(t, regexp.MustCompile(`(?m)^[^#\n].*$`).FindAllString(string(out), -1))
}

func TestCorrectCodeHasNoFinding(t *testing.T) {
	patterns := []string{"./examples/...", "./accesslog", "./bench/...", "./sqldb", "./cmd/hibana/starter"}
	findings, err := Run(t.Context(), Config{Dir: "../..", Patterns: patterns})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		t.Error(f)
	}
}

func TestEveryRuleIsTestedAndInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/checks.md")
	if err != nil {
		t.Fatal(err)
	}
	tested := expectations(t)
	for _, a := range Analyzers {
		if !strings.Contains(string(manual), "\n### "+a.Name+"\n") {
			t.Errorf("docs/checks.md has no section on %s", a.Name)
		}
		if !slices.ContainsFunc(tested, func(e expectation) bool { return e.rule == a.Name }) {
			t.Errorf("testdata has no mistake for %s", a.Name)
		}
	}
}
