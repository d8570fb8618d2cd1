package entry

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"strings"

	"github.com/hibana-go/hibana/internal/vet/check"
)

// findMistakes gives an entry the findings of "hibana vet" as warnings, and keeps what later entries need
// to know of its functions.
func (c *checked) findMistakes(e *Entry) {
	e.summaries = map[string]*check.Summary{}
	maps.Copy(e.summaries, c.summaries)
	result, err := check.Run(check.Package{
		Fset: c.fset, Files: []*ast.File{c.file}, Types: c.pkg, Info: c.info, Prompt: true,
		SummaryOf: func(f *types.Func) *check.Summary { return c.summaries[HideNumbers(f.FullName())] },
		Where: func(pos token.Pos) string {
			in := c.part.input
			return fmt.Sprintf("%s:%d", in.Name, in.Line+strings.Count(in.Text[:c.offset(pos)], "\n"))
		},
	})
	if err != nil {
		e.Notes = append(e.Notes, err.Error())
		return
	}
	for _, f := range result.Findings {
		e.Warnings = append(e.Warnings, c.errorAt(f.Pos, "warning: "+HideNumbers(f.Message))...)
	}
	for f, summary := range result.Summaries {
		e.summaries[f.FullName()] = summary
	}
}
