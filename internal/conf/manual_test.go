package conf

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const manualPath = "../../docs/settings.md"

var manualHead = strings.ReplaceAll(`<!-- Generated from internal/conf by "make settings". Do not edit. -->

# Settings

A setting that Spark also has keeps Spark's name; the others start with ´hibana.´. An unknown name or a bad value is an error, before any job runs.

Settings come from these places. The first that has a value wins.

1. ´rdd.Config´, in the program.
2. The environment: ´`+SettingsEnv+`´ is a JSON object of strings, and ´`+MasterEnv+`´ is short for ´spark.master´. ´hibana submit --conf name=value´ reaches the program this way.
3. The defaults below.

Sizes are binary, as in ´512m´ or ´4g´; a bare number is bytes, or MiB for a process's memory. Durations are written as ´500ms´, ´30s´ or ´2min´. Names under ´`+strings.Join(openPrefixes, "´ and ´")+`´ belong to other software and are passed on unchecked.

| Name | Default | Meaning |
|---|---|---|
`, "´", "`")

func TestManualIsCurrent(t *testing.T) {
	var want strings.Builder
	want.WriteString(manualHead)
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "\n", " ")
	for _, s := range All() {
		fallback := ""
		if s.Default != "" {
			fallback = "`" + s.Default + "`"
		}
		fmt.Fprintf(&want, "| `%s` | %s | %s |\n", s.Name, fallback, cell.Replace(s.Doc))
	}
	if *update {
		if err := os.WriteFile(manualPath, []byte(want.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(manualPath); err != nil || string(got) != want.String() {
		t.Errorf(`docs/settings.md is stale; run "make settings" (read error: %v)`, err)
	}
}
