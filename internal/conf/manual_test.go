package conf

import (
	"cmp"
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

Sizes are binary, as in ´512m´ or ´4g´, and durations are written as ´500ms´, ´30s´, ´2min´ or ´1d´. A bare number has the unit that Spark gives that setting:

| Unit | Settings |
|---|---|
| MiB | A process's memory, ´spark.reducer.maxSizeInFlight´ |
| KiB | ´spark.broadcast.blockSize´ |
| Bytes | Other sizes |
| Seconds | ´spark.network.timeout´, ´…terminationGracePeriodSeconds´, ´spark.shuffle.io.retryWait´, ´…unschedulableTaskSetTimeout´, ´…forceKillTimeout´, and dynamic allocation's but for ´shuffleTracking.timeout´ |
| Milliseconds | Spark's other durations. Those under ´hibana.´ need a unit. |

The first release took a bare ´maxSizeInFlight´ or ´blockSize´ as bytes, so one gets a warning, and from 65536 up it still means bytes. It also took ´spark.local.dir´ as one folder; a value such as ´/data/a,b´ still is, with a warning. Spark's former names ´spark.yarn.executor.memoryOverhead´, ´spark.yarn.driver.memoryOverhead´, ´spark.yarn.principal´, ´spark.yarn.keytab´, ´spark.yarn.access.hadoopFileSystems´ and ´spark.reducer.maxMbInFlight´ are accepted. ´make test-spark´ checks units and defaults against Spark 4.1.2.

A ´*´ stands for a name of your choice. Names under ´`+strings.Join(openPrefixes, "´ and ´")+`´ belong to other software and are passed on unchecked.

| Name | Default | Meaning |
|---|---|---|
`, "´", "`")

// sparkDefaults holds Spark's default wherever Hibana has another.
var sparkDefaults = map[string]string{
	"spark.blockManager.port":                      "0",
	"spark.broadcast.blockSize":                    "4m",
	"spark.decommission.enabled":                   "false",
	"spark.eventLog.enabled":                       "false",
	"spark.executor.logs.rolling.maxRetainedFiles": "-1",
	"spark.executor.logs.rolling.maxSize":          "1048576",
	"spark.executor.logs.rolling.strategy":         "",
	"spark.io.compression.codec":                   "lz4",
	"spark.shuffle.io.retryWait":                   "5s",
	"spark.storage.decommission.enabled":           "false",
	"spark.task.reaper.enabled":                    "false",
	"spark.task.reaper.killTimeout":                "-1ms",
	"spark.ui.enabled":                             "true",
	"spark.ui.retainedTasks":                       "100000",
	"spark.ui.showConsoleProgress":                 "false",
	"spark.yarn.scheduler.heartbeat.interval-ms":   "3s",
}

func TestManualIsCurrent(t *testing.T) {
	var want strings.Builder
	want.WriteString(manualHead)
	cell := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "\n", " ")
	for _, s := range All() {
		fallback := ""
		if s.Default != "" {
			fallback = "`" + s.Default + "`"
		}
		if inSpark, differs := sparkDefaults[s.Name]; differs {
			fallback += " (Spark: `" + cmp.Or(inSpark, `""`) + "`)"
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
