package azure

// Hibana's first release wrote through gocloud's driver, which stores h=10%3A00 as h=10__0x25__3A00. Names are now
// stored as they are. A blob with a rewritten name still answers to its original one, until a save replaces it.

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var escape = regexp.MustCompile(`__0x([0-9a-fA-F]+)__`)

// spellings returns the names under which a key may be stored: itself, and then the first release's if that differs.
func spellings(key string) []string {
	if old := rewritten(key); old != key {
		return []string{key, old}
	}
	return []string{key}
}

// rewritten returns the name that the first release gave a key.
func rewritten(key string) string {
	startsEscape := func(s string) bool {
		if !strings.HasPrefix(s, "__0x") {
			return false
		}
		at := escape.FindStringIndex(s)
		return at != nil && at[0] == 0
	}
	var name strings.Builder
	for i, r := range key {
		if r < ' ' || strings.ContainsRune("\"#%?\\\x7f", r) || r == '/' && strings.HasSuffix(key[:i], "..") || startsEscape(key[i:]) {
			fmt.Fprintf(&name, "__%#x__", r)
		} else {
			name.WriteRune(r)
		}
	}
	return name.String()
}

// original returns the key for which the first release would have written a name, if there is one.
func original(name string) (key string, ok bool) {
	key = escape.ReplaceAllStringFunc(name, func(match string) string {
		r, _ := strconv.ParseInt(match[len("__0x"):len(match)-len("__")], 16, 32) // the comparison below catches nonsense
		return string(rune(r))
	})
	return key, rewritten(key) == name
}
