package bots

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var agents = map[string]bool{
	"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)":                                                                                           true,
	"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)":                                                             true,
	"Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36 (compatible; Googlebot/2.1)": true,
	"facebookexternalhit/1.1":     true,
	"Pingdom.com_bot_version_1.4": true,
	"Python-urllib/3.11":          true,
	"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0":                                     false,
	"Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/126.0.0.0 Mobile Safari/537.36":        false,
	"Mozilla/5.0 (Linux; Android 9; KFMAWI) AppleWebKit/537.36 (KHTML, like Gecko) Silk/126.1 like Chrome/126.0": false,
	"curl/8.12.1": false,
	"\xff":        false,
}

func TestMatch(t *testing.T) {
	for agent, want := range agents {
		if Match(agent) != want {
			t.Errorf("%s: want %v", agent, want)
		}
	}
}

func TestAgreesWithTheWholePatterns(t *testing.T) {
	log, err := os.ReadFile("../../../../shared/data/elastic-apache.log")
	if err != nil {
		t.Skip("no ../shared beside the checkout")
	}
	var seen []string
	for line := range strings.Lines(string(log)) {
		seen = append(seen, strings.Trim(line[strings.LastIndex(line, ` "`)+1:], "\"\n"))
	}
	slices.Sort(seen)
	whole := regexp.MustCompile(strings.Join(patterns(), "|"))
	var matches, passed int
	for _, agent := range slices.Compact(seen) {
		want := whole.MatchString(lookalikes.Replace(agent))
		if Match(agent) != want {
			t.Errorf("%s: want %v", agent, want)
		}
		if want {
			matches++
		}
		if slices.ContainsFunc(rules(), func(r rule) bool { return r.hasWords(strings.ToLower(agent)) }) {
			passed++
		}
	}
	if matches < 40 || passed > 2*matches {
		t.Errorf("%d matches, of %d that had the words", matches, passed)
	}
}
