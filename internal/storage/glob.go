package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	backslashEscapes = runtime.GOOS != "windows"
	maxAlternatives  = 100_000
)

func isPattern(s string) bool {
	return strings.ContainsAny(s, "*?[{") || backslashEscapes && strings.Contains(s, `\`)
}

// splitCommas cuts s at the commas that are outside braces and not escaped.
func splitCommas(s string) []string {
	var parts []string
	start, depth := 0, 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && backslashEscapes:
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			parts, start = append(parts, s[start:i]), i+1
		}
	}
	return append(parts, s[start:])
}

// expandBraces appends the patterns that s stands for. It comes before matching because {a/b,c} spans elements.
func expandBraces(patterns []string, s string) []string {
	var open []int
	for i := 0; i < len(s) && len(patterns) <= maxAlternatives; i++ {
		switch c := s[i]; {
		case c == '\\' && backslashEscapes:
			i++
		case c == '{':
			open = append(open, i)
		case c == '}' && len(open) > 0:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			if choices := splitCommas(s[start+1 : i]); len(choices) > 1 {
				for _, choice := range choices {
					patterns = expandBraces(patterns, s[:start]+choice+s[i+1:])
				}
				return patterns
			}
		}
	}
	return append(patterns, s)
}

// glob returns what a pattern matches, each name once. To match nothing is an error.
func (l *lister) glob(ctx context.Context, pattern string) ([]entry, error) {
	alternatives := expandBraces(nil, pattern)
	if len(alternatives) > maxAlternatives {
		return nil, fmt.Errorf("the braces of %s make over %d paths", pattern, maxAlternatives)
	}
	paths := make([]Path, len(alternatives))
	for i, alternative := range alternatives {
		var err error
		if paths[i], err = l.stores.Resolve(alternative); err != nil {
			return nil, err
		}
	}
	l.tableDepth = tableDepthOf(paths)
	var found []entry
	var unmatched []string
	for i, p := range paths {
		fsys, err := l.stores.FS(ctx, p)
		if err != nil {
			return nil, err
		}
		root := entry{Info{Kind: Folder}, Path{p.Scheme, p.Authority, "/"}, l.commits.view(fsys, p)}
		before := len(found)
		l.leftOut = false
		if found, err = l.match(ctx, root, found, strings.Split(p.Name[1:], "/"), 0); err != nil {
			return nil, fmt.Errorf("matching %s: %w", pattern, err)
		}
		if len(found) == before && !l.leftOut {
			unmatched = append(unmatched, alternatives[i])
		}
	}
	if len(unmatched) == len(alternatives) {
		return nil, fmt.Errorf("nothing matches %s: %w", pattern, fs.ErrNotExist)
	}
	if len(unmatched) > 0 && !l.Quiet {
		const shown = 10
		l.stores.logger().Warn("nothing matches some alternatives in the braces of an input path", "path", pattern,
			"count", len(unmatched), "alternatives", strings.Join(unmatched[:min(len(unmatched), shown)], ", "))
	}
	slices.SortFunc(found, func(a, b entry) int {
		if a.path.Scheme != b.path.Scheme || a.path.Authority != b.path.Authority {
			return strings.Compare(a.path.String(), b.path.String())
		}
		return slices.CompareFunc(strings.Split(a.path.Name, "/"), strings.Split(b.path.Name, "/"), compareNames)
	})
	return slices.CompactFunc(found, func(a, b entry) bool { return a.path == b.path }), nil
}

// tableDepthOf returns how many elements the alternatives of a pattern share before any wildcard.
// The partitions' folders at the end of those do not count, so year is a column of sales/year=2026/month=*.
func tableDepthOf(alternatives []Path) int {
	shared := elementsOf(alternatives[0])
	for _, p := range alternatives {
		elems, n := elementsOf(p), 0
		for n < min(len(shared), len(elems)) && elems[n] == shared[n] && !isPattern(elems[n]) {
			n++
		}
		shared = shared[:n]
	}
	depth := len(shared)
	for depth > 0 && isPartition(shared[depth-1]) {
		depth--
	}
	return depth
}

// match appends what the pattern's remaining elements match below e.
func (l *lister) match(ctx context.Context, e entry, found []entry, elems []string, depth int) ([]entry, error) {
	if !l.wants(e) {
		l.leftOut = true
		return found, nil
	}
	if len(elems) == 0 {
		return append(found, e), nil
	}
	if e.Kind != Folder {
		return found, nil
	}
	// Plain elements are taken in one step: the user may have no right to list the folders above.
	plain := slices.IndexFunc(elems, isPattern)
	if plain < 0 {
		plain = len(elems)
	}
	// A name that exists is no pattern: the working folder may be called "logs [old]".
	next := entry{path: e.path.Join(elems[:max(plain, 1)]...), fsys: e.fsys}
	// An object store lists a folder to describe it, and lists a missing one as empty. So it need not be asked.
	if plain > 0 && plain < len(elems) && isObjectStore(e.fsys.(watchedFS).FS) {
		next.Kind = Folder
		if l.wants(next) {
			return l.match(ctx, next, found, elems[plain:], depth)
		}
	}
	var err error
	switch next.Info, err = e.fsys.Stat(ctx, next.path.Name); {
	case err == nil:
		return l.match(ctx, next, found, elems[max(plain, 1):], depth)
	case plain == 0:
		return l.matchChildren(ctx, e, found, elems, depth)
	case errors.Is(err, fs.ErrNotExist):
		return found, nil
	}
	return nil, err
}

func (l *lister) matchChildren(ctx context.Context, e entry, found []entry, elems []string, depth int) ([]entry, error) {
	pattern, rest := elems[0], elems[1:]
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("no file is called %q, and it is not a valid pattern", pattern)
	}
	children, err := e.children(ctx, depth, literalPrefix(pattern))
	if err != nil {
		return nil, err
	}
	anyDepth := pattern == "**"
	if anyDepth && len(rest) > 0 {
		if found, err = l.match(ctx, e, found, rest, depth); err != nil {
			return nil, err
		}
	}
	for _, child := range children {
		switch {
		case isHiddenFrom(pattern, child.Name):
		case anyDepth && !l.wants(child):
			l.leftOut = true
		case anyDepth && child.Kind == Folder:
			found, err = l.matchChildren(ctx, child, found, elems, depth+1)
		case doublestar.MatchUnvalidated(pattern, child.Name):
			found, err = l.match(ctx, child, found, rest, depth)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
