package conf

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"time"
)

func TestEverySettingIsWellDeclared(t *testing.T) {
	for _, s := range All() {
		if !strings.HasPrefix(s.Name, "spark.") && !strings.HasPrefix(s.Name, "hibana.") {
			t.Errorf("%s: the name has neither prefix", s.Name)
		}
		if !strings.HasSuffix(s.Doc, ".") {
			t.Errorf("%s: the meaning is not a sentence: %q", s.Name, s.Doc)
		}
		if _, err := s.read(s.Default); s.Default != "" && err != nil {
			t.Errorf("%s: default %q: %v", s.Name, s.Default, err)
		}
	}
}

func TestLaterLayersWinOverEarlierOnesAndDefaults(t *testing.T) {
	v, err := Parse(
		map[string]string{Master.Name: "local[1]", DefaultParallelism.Name: "not checked, since replaced"},
		map[string]string{DefaultParallelism.Name: " 7 "})
	if err != nil {
		t.Fatal(err)
	}
	if Master.Get(v) != "local[1]" || DefaultParallelism.Get(v) != 7 || MaxResultSize.Get(v) != 1<<30 || ExecutorCores.Get(v) != 0 {
		t.Errorf("wrong values from %v", v.Given())
	}
	if !Master.IsSet(v) || MaxResultSize.IsSet(v) {
		t.Error("IsSet does not tell given values from defaults")
	}
	if s, ok := v.Lookup(ExecutorCores.Name); ok {
		t.Errorf("a setting with no fixed default has the value %q", s)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"spark.executer.memory", "1g", `did you mean "spark.executor.memory"?`},
		{"executor.memory", "1g", `did you mean "spark.executor.memory"?`},
		{"spark.driver.maxresultsize", "1g", `did you mean "spark.driver.maxResultSize"?`},
		{"spark.files.maxLineLength", "1g", `did you mean "hibana.files.maxLineLength"?`},
		{"spark.executor.memory", "lots", `spark.executor.memory="lots": want a size`},
		{"spark.executor.memory", "1k", "at least 16MiB"},
		{"spark.default.parallelism", "0", "at least 1"},
	} {
		if _, err := Parse(map[string]string{c.name: c.value}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: got %v, want %s", c.name, c.value, err, c.want)
		}
	}
}

func TestOpenPrefixesPassUnchecked(t *testing.T) {
	v, err := Parse(map[string]string{"spark.executorEnv.GREETING": " hello ", "spark.hadoop.dfs.replication": "2"})
	if got := v.WithPrefix("spark.executorEnv."); err != nil || !maps.Equal(got, map[string]string{"GREETING": " hello "}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func checkParser[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for s, want := range good {
		if got, err := parse(s); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", s, got, err, want)
		}
	}
	for _, s := range append(bad, "", "nonsense") {
		if got, err := parse(s); err == nil {
			t.Errorf("%q: got %v, want an error", s, got)
		}
	}
}

func TestValueSyntax(t *testing.T) {
	checkParser(t, size(0), map[string]int64{"0": 0, "100": 100, "2k": 2048, "1.5g": 3 << 29, "4MB": 4 << 20, "1GiB": 1 << 30, "2Gi": 2 << 30}, "-1", "1x")
	checkParser(t, processMemory, map[string]int64{"512": 512 << 20, "2g": 2 << 30}, "0", "15m")
	checkParser(t, duration, map[string]time.Duration{
		"0": 0, "500ms": time.Second / 2, "2min": 2 * time.Minute, "1h": time.Hour, "1d": 24 * time.Hour, "30S": 30 * time.Second,
		"1m30s": 90 * time.Second, "9223372036854775807ms": longest,
	}, "30", "-1s")
	checkParser(t, boolean, map[string]bool{"true": true, "FALSE": false}, "yes")
	checkParser(t, atLeast(1), map[string]int{"1": 1}, "0", "1.5")
	checkParser(t, between(0, 1), map[string]float64{"0": 0, "0.75": 0.75}, "1.1", "NaN")
	checkParser(t, oneOf("FIFO", "FAIR"), map[string]string{"fair": "FAIR"})
}

func TestValuesMeanWhatTheyDoInSpark(t *testing.T) {
	for _, c := range []struct{ name, value, want, warning string }{
		{"spark.network.timeout", "600", "10m0s", ""},
		{"spark.locality.wait", "3000", "3s", ""},
		{"spark.shuffle.io.retryWait", "5", "5s", ""},
		{"spark.yarn.scheduler.heartbeat.interval-ms", "3s", "3s", ""},
		{"spark.executor.instances", "0", "0", ""},
		{"spark.driver.maxResultSize", "-1", "0", ""},
		{"spark.deploy.maxExecutorRetries", "-1", fmt.Sprint(math.MaxInt), ""},
		{"spark.reducer.maxSizeInFlight", "48m", "50331648", ""},
		{"spark.reducer.maxSizeInFlight", "48", "50331648", "taken as 48MiB"},
		{"spark.reducer.maxSizeInFlight", "50331648", "50331648", "taken as 50331648b"},
		{"spark.broadcast.blockSize", "512", "524288", ""}, // the first release refused it
		{"spark.broadcast.blockSize", "4096", "4194304", "taken as 4096KiB"},
		{"spark.broadcast.blockSize", "1048576", "1048576", "taken as 1048576b"},
		{"spark.local.dir", "/a, /b,", "[/a /b]", ""},
		{"spark.local.dir", "a,b", "[a b]", ""},
		{"spark.local.dir", "/data/a,b/tmp", "[/data/a,b/tmp]", "one folder"},
	} {
		v, err := Parse(map[string]string{c.name: c.value})
		got, _ := declared[c.name].read(c.value)
		warning := strings.Join(v.Warnings(), "")
		if err != nil || fmt.Sprint(got) != c.want || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%s=%s: got %v, %v and the warning %q; want %s and %q", c.name, c.value, got, err, warning, c.want, c.warning)
		}
	}
}

func TestFormerNamesGiveWayOnlyWithinALayer(t *testing.T) {
	const former = "spark.yarn.executor.memoryOverhead"
	name := ExecutorMemoryOverhead.Name
	for want, layers := range map[string][]map[string]string{
		"1g": {{former: "1g"}},
		"2g": {{former: "1g", name: "2g"}},
		"3g": {{name: "1g"}, {former: "3g"}},
	} {
		if v, err := Parse(layers...); err != nil || !maps.Equal(v.Given(), map[string]string{name: want}) {
			t.Errorf("%v: got %v, %v", layers, v.Given(), err)
		}
	}
}

func TestFromEnv(t *testing.T) {
	t.Setenv(MasterEnv, "local[3]")
	for encoded, want := range map[string]map[string]string{
		``:                        {Master.Name: "local[3]"},
		`{"spark.app.name":"a"}`:  {Master.Name: "local[3]", AppName.Name: "a"},
		`{"spark.master":"yarn"}`: {Master.Name: "yarn"},
	} {
		t.Setenv(SettingsEnv, encoded)
		if got, err := FromEnv(); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, %v", encoded, got, err)
		}
	}
	t.Setenv(SettingsEnv, `{"spark.executor.cores":2}`)
	if _, err := FromEnv(); err == nil || !strings.Contains(err.Error(), SettingsEnv) {
		t.Errorf("got %v", err)
	}
}
