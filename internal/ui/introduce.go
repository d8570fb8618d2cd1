package ui

import (
	"os"
	"os/user"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/sys/version"
)

// introduce makes an application's first event fit to keep: it hides the secrets, and describes this process.
func introduce(start event.ApplicationStart, settings conf.Values) *event.ApplicationStart {
	start.Settings = settings.Redacted()
	start.Runtime = map[string]string{
		"hibanaVersion": version.String(), "goVersion": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH,
		"cores": strconv.Itoa(runtime.GOMAXPROCS(0)), "pid": strconv.Itoa(os.Getpid()),
	}
	if u, err := user.Current(); err == nil {
		start.User = u.Username
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		start.Runtime["program"] = build.Path
		if commit := version.MainCommit(build); commit != "" {
			start.Runtime["programCommit"] = commit
		}
	}
	return &start
}
