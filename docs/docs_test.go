// Package docs tests the manual.
package docs

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// implicitImports are what a block may use without a package clause and imports of its own.
var implicitImports = strings.Fields(`bufio bytes cmp context database/sql encoding/json errors flag fmt io iter
	log log/slog maps math net/http net/netip os path/filepath regexp slices strconv strings sync testing time
	github.com/hibana-go/hibana/accesslog github.com/hibana-go/hibana/rdd github.com/hibana-go/hibana/rddtest
	github.com/hibana-go/hibana/sketch github.com/hibana-go/hibana/sqldb`)

var (
	goBlock      = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```$")
	wholeFile    = regexp.MustCompile(`(?m)^package \w+$`)
	declarations = regexp.MustCompile(`(?m)^(import |func (\w|\(.*\) \w+[(\[]))`)
	blankImport  = regexp.MustCompile(`(?m)^import _ "(.*)"$`)
	code         = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	localLink    = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../*.md")
	manual, _ := filepath.Glob("*.md")
	texts := map[string]string{}
	for _, path := range append(top, manual...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// A block is a whole file, or declarations, or statements that have ctx and sc and may return an
// error. It sees what the page's other declarations and earlier statements define. A block that is
// not meant to compile is fenced as "go fragment".
func TestCodeCompiles(t *testing.T) {
	c := newChecker(t)
	for path, text := range pages(t) {
		for _, problem := range c.checkPage(path, text) {
			t.Error(problem)
		}
	}
}

func TestBrokenCodeIsReportedWithItsLine(t *testing.T) {
	problems := newChecker(t).checkPage("page.md", "```go\nids := sc.Range(0, 9)\n```\n\n```go\nids.Explode()\n```\n")
	if len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "page.md:6: ids.Explode undefined") {
		t.Errorf("got %q", problems)
	}
}

func TestMissingBlankImportIsReported(t *testing.T) {
	problems := newChecker(t).checkPage("page.md", "```go\nimport _ \"github.com/hibana-go/hibana/fog\"\n```\n")
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "hibana/fog") {
		t.Errorf("got %q", problems)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, link := range localLink.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, section := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path))), link[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if section != "" && !slices.Contains(anchors(texts[strings.TrimPrefix(target, "../docs/")]), section) {
				t.Errorf("%s: %s has no section %s", path, target, section)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	texts := pages(t)
	for path := range texts {
		if filepath.Dir(path) == "." && !strings.Contains(texts["../README.md"], "](docs/"+path+") |") {
			t.Errorf("no table of the README has %s", path)
		}
	}
}

// anchors returns the names by which links reach a page's headings, as GitHub spells them.
func anchors(page string) (names []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

type checker struct {
	files   *token.FileSet
	imports types.Importer
}

func newChecker(t *testing.T) checker {
	exports := map[string]string{}
	list := func(paths ...string) {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(out)) {
			path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
			exports[path] = file
		}
	}
	list(implicitImports...)
	files := token.NewFileSet()
	return checker{files, importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			list(path)
		}
		return os.Open(exports[path])
	})}
}

func (c checker) checkPage(path, text string) (problems []error) {
	var loose []string
	var statements, closing string
	for _, at := range goBlock.FindAllStringSubmatchIndex(text, -1) {
		block := fmt.Sprintf("//line %s:%d\n%s", path, 1+strings.Count(text[:at[2]], "\n"), text[at[2]:at[3]])
		// A blank import need only exist. Compiling the cloud vendors' libraries would take minutes.
		for _, imported := range blankImport.FindAllStringSubmatch(block, -1) {
			if out, err := exec.Command("go", "list", "-find", imported[1]).CombinedOutput(); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w: %s", path, err, out))
			}
		}
		block = blankImport.ReplaceAllString(block, "")
		switch {
		case wholeFile.MatchString(block):
			problems = append(problems, c.check(true, block)...)
		case declarations.MatchString(block):
			loose = append(loose, withImports(block))
		default:
			statements, closing = statements+"{\n"+block, closing+"}\n"
		}
	}
	body := "func _(ctx context.Context, sc *rdd.Context) error {\n" + statements + closing + "return nil\n}\n"
	return append(problems, c.check(false, append(loose, withImports(body))...)...)
}

func withImports(block string) string {
	head := "package page\n"
	for _, path := range implicitImports {
		if !strings.Contains(block, "import") || !strings.Contains(block, strconv.Quote(path)) {
			head += fmt.Sprintf("import %q\n", path)
		}
	}
	return head + block
}

// check compiles sources as one package. Unless strict, names need not be used.
func (c checker) check(strict bool, sources ...string) (problems []error) {
	var parsed []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(c.files, "", source, parser.SkipObjectResolution)
		if err != nil {
			return []error{err}
		}
		parsed = append(parsed, file)
	}
	config := types.Config{Importer: c.imports, Error: func(err error) { problems = append(problems, err) }}
	_, _ = config.Check("page", c.files, parsed, nil) // Error has seen them all
	return slices.DeleteFunc(problems, func(err error) bool {
		e, ok := errors.AsType[types.Error](err)
		return !strict && ok && e.Soft && strings.Contains(e.Msg, "and not used")
	})
}
