package yarn

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/process"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

// driverGrace is how long a driver has to end once its attempt is over. YARN allows less, by default.
const driverGrace = 5 * time.Second

// runDriver runs the program as a child process, in cluster mode.
func (am *appMaster) runDriver(ctx context.Context) (verdict, error) {
	for i, name := range toStrings(am.plan.Driver.Files) {
		if err := os.Symlink(filepath.Join(am.dir, userFile(i)), name); err != nil {
			return verdict{yarnrpc.Failed, fmt.Sprintf("a file cannot have the name %q: %v", name, err)}, nil
		}
	}
	stdout, stderr, err := am.output.create()
	if err != nil {
		return verdict{}, err
	}
	scratch, err := scratchFolders(am.dir)
	if err != nil {
		return verdict{}, err
	}
	driver, err := process.Start(process.Spec{
		Path: filepath.Join(am.dir, programFile), Args: toStrings(am.plan.Driver.Args), Env: am.driverEnv(scratch),
		Stdout: stdout, Stderr: stderr,
	})
	if err != nil {
		return verdict{}, fmt.Errorf("starting the driver: %w", err)
	}
	driver.Stop(math.MaxInt64) // only to close its standard input
	defer context.AfterFunc(ctx, func() { driver.Terminate(driverGrace) })()
	status, reason := driver.Wait()
	if ctx.Err() != nil {
		return verdict{}, context.Cause(ctx)
	}
	am.output.drain(ctx)
	if status == 0 {
		return verdict{status: yarnrpc.Succeeded}, nil
	}
	am.mu.Lock()
	defer am.mu.Unlock()
	if am.lastFailure != "" && status < 128 {
		reason = am.lastFailure
	}
	return verdict{yarnrpc.Failed, fmt.Sprintf("the driver exited with status %d (%s)", status, reason)}, nil
}

func (am *appMaster) driverEnv(scratch []string) []string {
	host := os.Getenv(nodeHostEnv)
	settings := map[string]string{conf.UIHost.Name: host}
	maps.Copy(settings, am.plan.Settings)
	// What was meant for the submitting machine would be wrong here.
	settings[conf.DriverHost.Name], settings[conf.LocalDir.Name] = host, strings.Join(scratch, ",")
	delete(settings, conf.DriverBindAddress.Name)
	encoded, _ := json.Marshal(settings) // strings cannot fail

	env := append(cluster.InheritedEnv(), fmt.Sprint("GOMEMLIMIT=", conf.DriverMemory.Get(am.settings)))
	for name, value := range am.settings.WithPrefix("spark.yarn.appMasterEnv.") {
		env = append(env, name+"="+value)
	}
	return append(env, conf.SettingsEnv+"="+string(encoded), appMasterEnv+"="+am.server.Address()+" "+filepath.Join(am.dir, planFile))
}
