package version

import (
	"runtime/debug"
	"testing"
)

func TestCommitComesFromTheCopyOrTheBuild(t *testing.T) {
	const hash, unfilled = "0123456789abcdef0123456789abcdef01234567", "$Format:%H$\n"
	stamped := func(main, modified string, dependencies ...*debug.Module) *debug.BuildInfo {
		return &debug.BuildInfo{
			Main: debug.Module{Path: main}, Deps: dependencies,
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: hash}, {Key: "vcs.modified", Value: modified}},
		}
	}
	fetched := &debug.Module{Path: Module, Version: "v0.0.0-20261229042944-b344951aaaaa"}
	replaced := &debug.Module{Path: Module, Version: "v0.0.0-00010101000000-000000000000", Replace: &debug.Module{Path: "../hibana"}}
	for name, test := range map[string]struct {
		recorded string
		build    *debug.BuildInfo
		want     string
	}{
		"a clone":                       {unfilled, stamped(Module, "false"), "0123456789ab"},
		"an edited clone":               {unfilled, stamped(Module, "true"), "0123456789ab.modified"},
		"a clone, not stamped":          {unfilled, &debug.BuildInfo{Main: debug.Module{Path: Module}}, ""},
		"git archive":                   {hash + "\n", nil, "0123456789ab"},
		"a copy, saved with CRLF":       {"fedcba987654.modified\r\n", stamped("job", "false", replaced), "fedcba987654.modified"},
		"a job that points to a clone":  {unfilled, stamped("job", "false", replaced), ""},
		"a job that fetched the module": {unfilled, stamped("job", "false", fetched), "b344951aaaaa"},
		"no build information":          {"\n", nil, ""},
	} {
		if got := libraryCommit(test.recorded, test.build); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
