//go:build spark

package conf

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/testing/peer"
)

// TestSparkReadsSettingsAlike asks Spark's own declarations what values mean. Spark answers with a unit.
func TestSparkReadsSettingsAlike(t *testing.T) {
	jars, err := peer.Output(exec.CommandContext(t.Context(), "../../scripts/install-spark"))
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"-XX:TieredStopAtLevel=1", "-cp", filepath.Join(jars, "*"), "testdata/Settings.java"}
	for _, s := range All() {
		for _, value := range []string{"1", "600", "true", "90S", "2min", "64m", "1d", "2GB"} {
			args = append(args, s.Name+"="+value)
		}
	}
	java := exec.CommandContext(t.Context(), "java", args...)
	java.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1")
	output, err := peer.Output(java)
	if err != nil {
		t.Fatal(err)
	}
	hasUnit := regexp.MustCompile(`^[0-9]+(ms|b)$`)
	defaults, compared := map[string]string{}, 0
	for line := range strings.SplitSeq(output, "\n") {
		fields := strings.SplitN(line, "|", 4)
		s, value, meaning := declared[fields[0]], fields[1], fields[2]
		defaults[s.Name] = fields[3]
		if !hasUnit.MatchString(meaning) || meaning == "1048576b" { // no process runs in 1 MiB
			continue
		}
		compared++
		got, err := s.read(value)
		if want, _ := s.read(meaning); err != nil || got != want {
			t.Errorf("%s=%s is %v (%v), and %s in Spark", s.Name, value, got, err, meaning)
		}
	}
	if compared < 100 {
		t.Errorf("only %d sizes and durations were compared", compared)
	}
	for name, inSpark := range defaults {
		s := declared[name]
		if s.Default == "" || strings.HasPrefix(inSpark, "<") { // derived from other settings
			continue
		}
		listed, differs := sparkDefaults[name]
		got, _ := s.read(s.Default)
		if want, _ := s.read(inSpark); differs != (got != want) || differs && listed != inSpark {
			t.Errorf("%s defaults to %s, and to %s in Spark, but sparkDefaults has %q", name, s.Default, inSpark, listed)
		}
	}
}
