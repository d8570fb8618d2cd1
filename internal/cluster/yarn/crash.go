package yarn

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

// Of a container's output the ApplicationMaster sees only the last 4 KB, and the cause of a crash is at the start of
// a far longer report. So when an executor crashes, its container runs the program once more, to repeat the cause at the end.

const (
	explainRole = "explain"
	crashMark   = "hibana: the executor crashed: "
)

var crashLine = regexp.MustCompile(regexp.QuoteMeta(crashMark) + `(.+)`)

// explainingCrashes makes the container's shell outlast its executor. The shell leaves SIGTERM, which the whole
// container gets, to the executor. The NodeManager puts the command between double quotes, hence the backslashes.
func explainingCrashes(launch yarnrpc.ContainerLaunchContext) yarnrpc.ContainerLaunchContext {
	const script = `trap : TERM; (%s); status=\$?; [ \$status = %d ] && env '%s=%s %s' %s 2>>%[5]s/stderr; exit \$status`
	executor := strings.Join(launch.Command, " ")
	launch.Command = []string{fmt.Sprintf(script, executor, cluster.CrashStatus, roleEnv, explainRole, logDir, path.Join(localDir, programFile))}
	return launch
}

// explainCrash prints the cause of the crash that a log folder's stderr reports, if it has one.
func explainCrash(logs string) error {
	stderr, err := os.Open(filepath.Join(logs, "stderr"))
	if err != nil {
		return err
	}
	defer stderr.Close()
	var finder cluster.CrashFinder
	_, err = io.Copy(&finder, stderr)
	if cause := finder.Cause(); cause != "" {
		fmt.Fprint(os.Stderr, "\n", crashMark, cause, "\n")
	}
	return err
}
