// Package uitest reads the web UI's pages for tests.
package uitest

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// Page is a page's source, and its words separated by single spaces.
type Page struct{ HTML, Text string }

// Crawl follows every link from the root of a site that is mounted under a prefix, as it is behind a
// proxy, and returns the pages by their address from that root. A link that is broken or leaves the
// prefix fails the test. Buttons, and the links that sort or page a table, are not followed.
func Crawl(t testing.TB, site http.Handler) map[string]Page {
	t.Helper()
	const prefix = "/proxy/application_1"
	site = http.StripPrefix(prefix, site)
	pages, seen := map[string]Page{}, map[string]bool{}
	for queue := []*url.URL{{Path: prefix + "/"}}; len(queue) > 0; queue = queue[1:] {
		address := queue[0]
		if seen[address.RequestURI()] {
			continue
		}
		seen[address.RequestURI()] = true
		response := httptest.NewRecorder()
		site.ServeHTTP(response, httptest.NewRequest(http.MethodGet, address.RequestURI(), nil))
		if response.Code != http.StatusOK || address.Host != "" {
			t.Errorf("%s: status %d: %s", address, response.Code, response.Body)
		} else if strings.HasPrefix(response.Header().Get("Content-Type"), "text/html") {
			page, links := Parse(t, response.Body.String())
			pages[strings.TrimPrefix(address.RequestURI(), prefix+"/")] = page
			for _, link := range links {
				queue = append(queue, address.ResolveReference(link))
			}
		}
	}
	return pages
}

// Parse returns a page and the links that [Crawl] follows.
func Parse(t testing.TB, source string) (page Page, links []*url.URL) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			words = append(words, strings.Fields(n.Data)...)
		}
		attributes := map[string]string{}
		for _, a := range n.Attr {
			attributes[a.Key] = a.Val
		}
		if target := attributes["href"] + attributes["src"]; target != "" && attributes["class"] != "view" && attributes["class"] != "button" {
			link, err := url.Parse(target)
			if err != nil {
				t.Fatal(err)
			}
			links = append(links, link)
		}
	}
	return Page{source, strings.Join(words, " ")}, links
}
