// Package bots tells crawlers, monitors and link previews from browsers, by the rules that the
// ua-parser project keeps for the device "Spider".
package bots

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"
	"gopkg.in/yaml.v3"
)

// maxAgentLength is past the reach of every rule, and bounds the time that a long agent takes.
const maxAgentLength = 1024

// lookalikes hides the names of a phone and a browser that hold words of the rules. ua-parser
// tells them from bots by its rules for devices.
var lookalikes = strings.NewReplacer("CUBOT", "", "Cubot", "", "Silk/", "", "Silk-", "")

// Match reports whether a user agent is a bot's.
func Match(agent string) bool {
	agent = lookalikes.Replace(agent[:min(len(agent), maxAgentLength)])
	lower := strings.ToLower(agent)
	return slices.ContainsFunc(rules(), func(r rule) bool { return r.hasWords(lower) && r.pattern().MatchString(agent) })
}

type rule struct {
	hasWords wordTest
	pattern  func() *regexp.Regexp
}

var rules = sync.OnceValue(func() (rules []rule) {
	// The list ends with its most general patterns, which settle most bots.
	for _, expr := range slices.Backward(patterns()) {
		tree, err := syntax.Parse(expr, syntax.Perl)
		if err != nil {
			panic(fmt.Sprintf("bots: ua-parser's list has a bad rule: %v", err))
		}
		for _, branch := range branches(tree) {
			rules = append(rules, rule{wordsOf(branch, ""), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(branch.String()) })})
		}
	}
	return rules
})

// patterns picks the few that are needed out of ua-parser's list. Loading the whole list, as its own
// parser does, takes longer than analyzing a small log.
func patterns() (exprs []string) {
	const entryStart = "\n  - "
	var picked []byte
	for entry := range bytes.SplitSeq(uaparser.DefinitionYaml, []byte(entryStart)) {
		if bytes.Contains(entry, []byte("device_replacement: 'Spider'")) {
			picked = append(append(picked, entryStart...), entry...)
		}
	}
	var entries []struct {
		Regex string
		Flags string `yaml:"regex_flag"`
	}
	if err := yaml.Unmarshal(picked, &entries); err != nil {
		panic(fmt.Sprintf("bots: ua-parser's list has changed its form: %v", err))
	}
	for _, entry := range entries {
		exprs = append(exprs, "(?"+entry.Flags+":"+entry.Regex+")")
	}
	return exprs
}

// branches turns a pattern such as x(a|b) into xa and xb. One pattern ends in a choice of a hundred
// names, and matching them all at once is slow, although an agent has the words of only one or two.
func branches(re *syntax.Regexp) []*syntax.Regexp {
	last := len(re.Sub) - 1
	if re.Op != syntax.OpConcat || re.Sub[last].Op != syntax.OpCapture || re.Sub[last].Sub[0].Op != syntax.OpAlternate {
		return []*syntax.Regexp{re}
	}
	var all []*syntax.Regexp
	for _, choice := range re.Sub[last].Sub[0].Sub {
		all = append(all, &syntax.Regexp{Op: syntax.OpConcat, Sub: append(slices.Clone(re.Sub[:last]), choice)})
	}
	return all
}

// A wordTest reports whether a text in lower case has the words without which a pattern cannot match.
// It rules out most browsers far sooner than the pattern would.
type wordTest func(lower string) bool

// wordsOf returns the test for a part of a pattern, which comes directly after the text before.
func wordsOf(re *syntax.Regexp, before string) wordTest {
	var parts []wordTest
	switch re.Op {
	case syntax.OpCapture:
		return wordsOf(re.Sub[0], before)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			parts = append(parts, wordsOf(sub, before))
		}
		return func(lower string) bool {
			return slices.ContainsFunc(parts, func(test wordTest) bool { return test(lower) })
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			parts = append(parts, wordsOf(sub, before))
			if sub.Op == syntax.OpLiteral {
				before += strings.ToLower(string(sub.Rune))
			} else {
				before = ""
			}
		}
		return func(lower string) bool {
			return !slices.ContainsFunc(parts, func(test wordTest) bool { return !test(lower) })
		}
	case syntax.OpLiteral:
		before += strings.ToLower(string(re.Rune))
	}
	return func(lower string) bool { return strings.Contains(lower, before) }
}
