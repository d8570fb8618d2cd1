package cluster

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
)

// InheritedEnv returns this process's environment for a child, less its memory limit: the child has its own.
func InheritedEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GOMEMLIMIT=") })
}

// ExecutorEnv returns the settings spark.executorEnv.NAME as NAME=VALUE.
func ExecutorEnv(settings conf.Values) []string {
	variables := settings.WithPrefix("spark.executorEnv.")
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
