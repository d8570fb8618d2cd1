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
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	// roleEnv tells a program that a NodeManager started it: "appmaster LOG_FOLDER", "executor ID FILE" or "explain LOG_FOLDER".
	// All else travels in files, since a shell would expand it in a command or a variable.
	roleEnv = "HIBANA_YARN_ROLE"
	// appMasterEnv tells a driver in cluster mode of its parent: "ADDRESS PLAN_FILE".
	appMasterEnv = "HIBANA_YARN_APPMASTER"
	// logDirEnv holds a container's log folder.
	logDirEnv = "HIBANA_YARN_LOG_DIR"
	// tokensEnv tells an executor to follow the ApplicationMaster's tokens. It names the file that describes the executor.
	tokensEnv = "HIBANA_YARN_TOKENS"

	// These are set by the NodeManager.
	nodeHostEnv  = "NM_HOST"
	containerEnv = "CONTAINER_ID"
	localDirsEnv = "LOCAL_DIRS"
)

// A container takes its role before main, which is the user's and is not meant to run in an ApplicationMaster.
func init() {
	if file := os.Getenv(tokensEnv); file != "" {
		os.Unsetenv(tokensEnv) // a program that a task starts shares this one's token file
		go followTokens(file)
	}
	role, rest, ok := strings.Cut(os.Getenv(roleEnv), " ")
	if !ok {
		return
	}
	var err error
	switch role {
	case "appmaster":
		err = runAppMaster(rest)
	case explainRole:
		err = explainCrash(rest)
	default:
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

func appMasterLaunch(resources []yarnrpc.StringLocalResourceMap, tokens []byte) yarnrpc.ContainerLaunchContext {
	// YARN puts the end of a file with "stderr" in its name into the diagnostics.
	return containerLaunch(resources, tokens, "appmaster "+logDir, ">"+logDir+"/appmaster.stderr 2>&1")
}

func executorLaunch(resources []yarnrpc.StringLocalResourceMap, tokens []byte, id task.ExecutorID, file string) yarnrpc.ContainerLaunchContext {
	return explainingCrashes(containerLaunch(resources, tokens, fmt.Sprint("executor ", id, " ", file), ">"+logDir+"/stdout 2>"+logDir+"/stderr"))
}

func containerLaunch(resources []yarnrpc.StringLocalResourceMap, tokens []byte, role, redirections string) yarnrpc.ContainerLaunchContext {
	return yarnrpc.ContainerLaunchContext{
		LocalResources: resources, Tokens: tokens,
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

// scratchFolders makes a folder on each of the NodeManager's disks. It returns at least one.
// They lie in the container's own folders, which the NodeManager removes however the container ends. dir is localDir.
func scratchFolders(dir string) ([]string, error) {
	var folders []string
	for disk := range strings.SplitSeq(os.Getenv(localDirsEnv), ",") {
		folder := filepath.Join(disk, os.Getenv(containerEnv), "scratch")
		if disk != "" && os.MkdirAll(folder, 0o700) == nil { // a disk that has failed is left out
			folders = append(folders, folder)
		}
	}
	if folders == nil {
		folder := filepath.Join(dir, "scratch")
		return []string{folder}, os.Mkdir(folder, 0o700)
	}
	return folders, nil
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
		KeyFile: filepath.Join(dir, "key"), LogDir: os.Getenv(logDirEnv),
	}
	if err := rpc.Key(spec.Key).WriteFile(launch.KeyFile); err != nil {
		return err
	}
	scratch, err := scratchFolders(dir)
	if err != nil {
		return err
	}
	launch.Scratch, launch.MoreScratch = scratch[0], scratch[1:]
	env := append(toStrings(spec.Env), cluster.LaunchEnv+"="+launch.Encode())
	if spec.AppMaster != "" {
		env = append(env, tokensEnv+"="+filepath.Join(dir, file))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting the variable %q: %w", name, err)
		}
	}
	return syscall.Exec(filepath.Join(dir, programFile), toStrings(spec.Args), os.Environ())
}
