package yarn

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/yarn/wire"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	// roleEnv tells a program that a NodeManager started it: "appmaster LOG_FOLDER" or "executor ID FILE".
	// All else travels in files, since a shell would expand it in a command or a variable.
	roleEnv = "HIBANA_YARN_ROLE"
	// appMasterEnv tells a driver in cluster mode of its parent: "ADDRESS PLAN_FILE".
	appMasterEnv = "HIBANA_YARN_APPMASTER"
	// logDirEnv holds a container's log folder.
	logDirEnv = "HIBANA_YARN_LOG_DIR"
	// nodeHostEnv is set by the NodeManager.
	nodeHostEnv = "NM_HOST"
)

// A container takes its role before main, which is the user's and is not meant to run in an ApplicationMaster.
func init() {
	role, rest, ok := strings.Cut(os.Getenv(roleEnv), " ")
	if !ok {
		return
	}
	var err error
	if role == "appmaster" {
		err = runAppMaster(rest)
	} else {
		id, file, _ := strings.Cut(rest, " ")
		err = becomeExecutor(task.ExecutorID(id), file)
	}
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "hibana:", err)
	if errors.Is(err, errTerminated) {
		os.Exit(cluster.ExitTerminated)
	}
	os.Exit(1)
}

// In a command or a variable, the NodeManager replaces this with the container's log folder.
const logDir = "<LOG_DIR>"

func appMasterLaunch(resources []yarnrpc.StringLocalResourceMap) yarnrpc.ContainerLaunchContext {
	// YARN puts the end of a file with "stderr" in its name into the diagnostics.
	return containerLaunch(resources, "appmaster "+logDir, ">"+logDir+"/appmaster.stderr 2>&1")
}

func executorLaunch(resources []yarnrpc.StringLocalResourceMap, id task.ExecutorID, file string) yarnrpc.ContainerLaunchContext {
	return containerLaunch(resources, fmt.Sprint("executor ", id, " ", file), ">"+logDir+"/stdout 2>"+logDir+"/stderr")
}

func containerLaunch(resources []yarnrpc.StringLocalResourceMap, role, redirections string) yarnrpc.ContainerLaunchContext {
	return yarnrpc.ContainerLaunchContext{
		LocalResources: resources, Tokens: []byte(ipc.NoTokens),
		Environment: []yarnrpc.StringStringMap{{Key: roleEnv, Value: role}, {Key: logDirEnv, Value: logDir}},
		Command:     []string{"exec", path.Join(localDir, programFile), redirections},
	}
}

// enterContainer points this process and its children at the staged configuration. It returns the
// absolute path of localDir.
func enterContainer() (string, error) {
	dir, err := filepath.Abs(localDir)
	if err != nil {
		return "", err
	}
	os.Unsetenv(roleEnv)
	os.Unsetenv("YARN_CONF_DIR")
	return dir, os.Setenv(hadoop.ConfDirEnv, filepath.Dir(filepath.Join(dir, siteFile)))
}

func readMessage(file string, m proto.Message) error {
	encoded, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return proto.Unmarshal(encoded, m)
}

// becomeExecutor runs this program again, with the driver's arguments. It returns only an error.
func becomeExecutor(id task.ExecutorID, file string) error {
	dir, err := enterContainer()
	if err != nil {
		return err
	}
	var spec wire.Executors
	if err := readMessage(filepath.Join(dir, file), &spec); err != nil {
		return err
	}
	launch := cluster.Launch{
		ID: id, Driver: spec.Driver, Host: os.Getenv(nodeHostEnv), Cores: int(spec.Cores),
		KeyFile: filepath.Join(dir, "key"), Scratch: filepath.Join(dir, "scratch"), LogDir: os.Getenv(logDirEnv),
	}
	if err := rpc.Key(spec.Key).WriteFile(launch.KeyFile); err != nil {
		return err
	}
	if err := os.Mkdir(launch.Scratch, 0o700); err != nil {
		return err
	}
	for _, entry := range append(toStrings(spec.Env), cluster.LaunchEnv+"="+launch.Encode()) {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting the variable %q: %w", name, err)
		}
	}
	return syscall.Exec(filepath.Join(dir, programFile), toStrings(spec.Args), os.Environ())
}
