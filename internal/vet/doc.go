// Package vet offers the rules of package check as analyzers, and runs them: on packages that it loads itself,
// or on those that "go vet -vettool" hands it. docs/checks.md describes the rules as users see them.
//
// It imports format, data and the packages below those. Nothing that a user's program links may import it.
package vet
