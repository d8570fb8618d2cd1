package codec

import "strings"

// TravelsByName is [Rule] for code that knows a type only by name. It reports whether a struct whose unexported
// fields belong to the standard package pkg can cross between processes.
func TravelsByName(pkg, name string) bool {
	for _, c := range customCodecs {
		if generic, _, _ := strings.Cut(c.typ.Name(), "["); c.typ.PkgPath() == pkg && generic == name {
			return true
		}
	}
	names, ok := audited[pkg]
	return ok && (names == nil || names[name])
}
