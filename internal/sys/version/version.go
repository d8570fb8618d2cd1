// Package version names the release of Hibana that a program was built with, and its commit.
package version

import (
	_ "embed"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/module"
)

// Module is the library's module path.
const Module = "github.com/hibana-go/hibana"

// Release is the release that this source is, or leads up to.
const Release = "v0.2.0"

// CommitFile names the commit in a copy of the source that has no repository around it. The hibana command
// fills it in when it writes a copy, and so does "git archive".
const CommitFile = "internal/sys/version/commit.txt"

//go:embed commit.txt
var recorded string

// commitDigits is how much of a commit's hash is shown, as in Go's pseudo-versions.
const commitDigits = 12

// String returns the release and the commit as one semantic version, such as v0.2.0+d4bb2c5e01f7. The commit
// ends in ".modified" if the source had uncommitted changes, and is left out if the build did not record it.
func String() string {
	if commit := Commit(); commit != "" {
		return Release + "+" + commit
	}
	return Release
}

// Commit returns the part of [String] that follows the plus sign, or "" if there is none.
func Commit() string {
	build, _ := debug.ReadBuildInfo()
	return libraryCommit(recorded, build)
}

func libraryCommit(recorded string, build *debug.BuildInfo) string {
	if recorded = strings.TrimSpace(recorded); recorded != "" && !strings.HasPrefix(recorded, "$Format") {
		hash, modified := strings.CutSuffix(recorded, ".modified")
		return describe(hash, modified)
	}
	if build == nil {
		return ""
	}
	if build.Main.Path == Module {
		return MainCommit(build)
	}
	for _, dependency := range build.Deps {
		if dependency.Path == Module && dependency.Replace == nil {
			hash, _ := module.PseudoVersionRev(dependency.Version) // a tag names no commit
			return hash
		}
	}
	return ""
}

// MainCommit returns the commit of the module that holds a program's main package, in the form of [Commit].
func MainCommit(build *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, s := range build.Settings {
		settings[s.Key] = s.Value
	}
	return describe(settings["vcs.revision"], settings["vcs.modified"] == "true")
}

func describe(hash string, modified bool) string {
	hash = hash[:min(len(hash), commitDigits)]
	if modified {
		return hash + ".modified"
	}
	return hash
}
