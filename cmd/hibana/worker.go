package main

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/worker"
	"github.com/hibana-go/hibana/internal/conf"
)

type workerOptions struct {
	config      worker.Config
	port, cores uint16
	memory      string
	log         daemonLog
	given       settingsFlag
}

func newWorkerCommand() *cobra.Command {
	o := workerOptions{given: settingsFlag{}}
	cmd := &cobra.Command{
		Use:   "worker [flags] MASTER_URL",
		Short: "Offer this machine to a standalone cluster",
		Long: `Worker runs the executors and drivers that a master gives it, and keeps their output.

On another machine than the master's, it needs a copy of the master's secret file.
On SIGTERM it lets its executors hand their work to others, and then stops with all its processes.`,
		Example: `  hibana worker hibana://localhost:7077
  hibana worker hibana://10.0.0.1:7077 --cores 8 --memory 24g --work-dir /var/lib/hibana`,
		Args: cobra.MatchAll(cobra.ExactArgs(1), o.check),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.Uint16VarP(&o.cores, "cores", "c", 0, "the `CORES` to offer (default: all)")
	flags.StringVarP(&o.memory, "memory", "m", "", "the memory to offer, a `SIZE` such as 24g (default: all but 1g)")
	flags.StringVar(&o.config.Host, "host", "", "the `ADDRESS` that the worker and its executors listen on (default: this machine's on the route to the master)")
	flags.Uint16VarP(&o.port, "port", "p", 0, "the `PORT` at which the master reads logs (default: a free one)")
	flags.StringVar(&o.config.SecretFile, "secret-file", "", secretFileUsage)
	flags.StringVarP(&o.config.Dir, "work-dir", "d", "", "the `FOLDER` for programs, logs and shuffle files (default: hibana/worker-N in the user's cache folder)")
	flags.DurationVar(&o.config.Retain, "retain", worker.DefaultRetain, "the `TIME` for which logs, working folders and unused programs are kept")
	flags.DurationVar(&o.config.Grace, "grace-period", worker.DefaultGrace, "the `TIME` that executors get to hand over their work when the worker stops")
	o.log.addFlag(flags)
	flags.Var(o.given, "conf", "one of the settings "+conf.LogPrefix+"*, as `NAME=VALUE`, for the log file and executors' output")
	return cmd
}

func (o *workerOptions) check(cmd *cobra.Command, args []string) (err error) {
	if o.config.Master, err = cluster.ParseMaster(args[0]); err != nil || o.config.Master.Kind != cluster.Standalone {
		return fmt.Errorf("want the master's URL as hibana://HOST:PORT, not %q", args[0])
	}
	if cmd.Flags().Changed("cores") && o.cores == 0 || o.config.Retain < time.Minute {
		return errors.New("--cores must be at least 1, and --retain 1m")
	}
	if o.memory != "" {
		settings, err := conf.Parse(map[string]string{conf.ExecutorMemory.Name: o.memory}) // the same syntax
		if err != nil {
			return fmt.Errorf("--memory %q: %w", o.memory, errors.Unwrap(err))
		}
		o.config.Memory = conf.ExecutorMemory.Get(settings)
	}
	for _, name := range slices.Sorted(maps.Keys(o.given)) {
		if !strings.HasPrefix(name, conf.LogPrefix) {
			return fmt.Errorf("--conf takes only %s* here; give %s to hibana submit", conf.LogPrefix, name)
		}
	}
	o.config.LogSettings, err = conf.Parse(o.given)
	return err
}

func (o *workerOptions) run(cmd *cobra.Command, _ []string) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("executors run only on Linux; on %s, use --master local[*]", runtime.GOOS)
	}
	log, closeLog, err := o.log.open(o.config.LogSettings, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer closeLog()
	o.config.Port, o.config.Cores, o.config.Log = int(o.port), int(o.cores), log
	if o.config.Cores == 0 {
		o.config.Cores = runtime.GOMAXPROCS(0)
	}
	if o.config.Memory == 0 {
		total, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return fmt.Errorf("finding this machine's memory: %w; give --memory", err)
		}
		o.config.Memory = max(int64(total)-1<<30, int64(total)/2)
	}
	return worker.Run(cmd.Context(), o.config)
}
