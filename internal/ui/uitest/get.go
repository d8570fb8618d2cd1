package uitest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// Get returns the status and the body of an address.
func Get(t testing.TB, address string) (status int, body string) {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(read)
}

// Expect fails the test unless a page that [Crawl] found has each of the texts.
func Expect(t testing.TB, pages map[string]Page, path string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(pages[path].Text, want) {
			t.Errorf("page %q lacks %q:\n%s", path, want, pages[path].Text)
		}
	}
}
