package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/submit"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/printable"
)

// settingFlags are the flags of submit that stand for a setting.
var settingFlags = []struct{ flag, setting, usage string }{
	{"master", conf.Master.Name, "where to run: a `URL` such as local[4], local-cluster[2,1,1024], hibana://HOST:7077, yarn or k8s (default local[*])"},
	{"deploy-mode", conf.DeployMode.Name, "the `MODE` client runs the driver here, and cluster on the cluster (default client)"},
	{"name", conf.AppName.Name, "the application's `NAME` (default: APP's)"},
	{"files", conf.Files.Name, "`FILES` for Task.File, separated by commas; PATH#NAME renames one"},
	{"archives", conf.Archives.Name, "like --files, but the zip or tar `ARCHIVES` are unpacked"},
	{"driver-memory", conf.DriverMemory.Name, "the driver's memory, a `SIZE` such as 512m (default 1g in cluster mode)"},
	{"driver-cores", conf.DriverCores.Name, "the driver's `CORES` in cluster mode (default 1)"},
	{"executor-memory", conf.ExecutorMemory.Name, "each executor's memory, a `SIZE` such as 4g (default 1g)"},
	{"executor-cores", conf.ExecutorCores.Name, "each executor's `CORES` (default: a worker's free ones; 1 on YARN and Kubernetes)"},
	{"total-executor-cores", conf.MaxCores.Name, "the most `CORES` to take from a standalone cluster (default: all)"},
	{"num-executors", conf.ExecutorInstances.Name, "the `NUMBER` of executors (default: as many as fit; 2 on YARN and Kubernetes)"},
	{"queue", conf.Queue.Name, "the YARN `QUEUE` (default: default)"},
	{"principal", conf.Principal.Name, "the Kerberos `PRINCIPAL` to log in as (default: the one in the keytab or the ticket cache)"},
	{"keytab", conf.Keytab.Name, "the `FILE` with that principal's keys; in YARN's cluster mode the ApplicationMaster gets them too"},
	{"proxy-user", conf.ProxyUser.Name, "the `USER` to act as on Hadoop"},
	{"secret-file", conf.SecretFile.Name, secretFileUsage},
}

const secretFileUsage = "the `FILE` with the standalone cluster's secret (default $HIBANA_SECRET_FILE, or hibana/secret in the user's configuration folder)"

// sparkOnlyFlags says what to do in place of each flag of spark-submit that has no meaning here.
var sparkOnlyFlags = map[string]string{
	"class":               "a Go program starts at func main, so give its package as APP",
	"jars":                "Go links libraries into the program, so import them; send data with --files",
	"packages":            "add Go modules with `go get`, and they are linked into the program",
	"exclude-packages":    "use an exclude or replace line in go.mod",
	"repositories":        "set GOPROXY or GOPRIVATE",
	"driver-java-options": "set GOGC or GODEBUG in the environment, and memory with --driver-memory",
	"driver-class-path":   "Go links libraries into the program, so import them",
	"driver-library-path": "link C libraries statically, or set LD_LIBRARY_PATH",
	"py-files":            "send scripts with --files, and run them with Pipe",
	"remote":              "Spark Connect is not supported; use --master",
}

type submitOptions struct {
	sources            submit.Sources
	status, kill, logs string
	supervise, detach  bool
	killOnExit         bool
	verbose            bool
}

func newSubmitCommand() *cobra.Command {
	o := submitOptions{sources: submit.Sources{Given: map[string]string{}}}
	cmd := &cobra.Command{
		Use:   "submit [flags] APP [arguments]",
		Short: "Build a program and run it here or on a cluster",
		Long: `Submit runs APP, a Go package, Go file or executable, with spark-submit's flags.
Everything after APP is passed to it.

Settings in the program win over flags, flags over --conf, and --conf over the properties file.
In cluster mode, submit shows the driver's output and exits with its status.`,
		Example: `  hibana submit ./examples/wordcount book.txt
  hibana submit --master hibana://main:7077 --executor-memory 4g ./report /data/logs
  hibana submit --master hibana://main:7077 --deploy-mode cluster --supervise ./report /data/logs
  hibana submit --master k8s --deploy-mode cluster ./report s3://data/in s3://data/out
  hibana submit --master hibana://main:7077 --status driver-20260301093000-5f3a9c`,
		Version: version(),
		Args:    o.check,
		RunE:    o.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.SortFlags = false
	addSettingFlags(flags, &o.sources)
	flags.BoolVar(&o.supervise, "supervise", false, "in standalone cluster mode, start the driver again when it fails")
	flags.BoolVar(&o.detach, "detach", false, "in cluster mode, print the submission's id and do not wait")
	flags.BoolVar(&o.killOnExit, "kill-on-exit", false, "in cluster mode, stop the driver when this command gets a signal to end or loses its output")
	flags.StringVar(&o.status, "status", "", "describe the submission or application with this `ID`")
	flags.StringVar(&o.kill, "kill", "", "stop the submission or application with this `ID`")
	flags.StringVar(&o.logs, "logs", "", "follow the output of the submission with this `ID`, or of one standalone process: ID/ATTEMPT or APPLICATION/EXECUTOR")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list the settings before running")
	cmd.MarkFlagsMutuallyExclusive("status", "kill", "logs", "kill-on-exit")
	cmd.MarkFlagsMutuallyExclusive("detach", "kill-on-exit")
	return cmd
}

// check turns the flags into settings. Its errors are usage errors.
func (o *submitOptions) check(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	if err := readSettingFlags(flags, o.sources.Given); err != nil {
		return err
	}
	if asksAbout := o.status+o.kill+o.logs != ""; asksAbout && len(args) > 0 {
		return errors.New("--status, --kill and --logs take no APP")
	} else if !asksAbout && len(args) == 0 {
		return errors.New("give an APP: a Go package, a Go file or an executable")
	}
	if flags.Changed("supervise") {
		o.sources.Given[conf.Supervise.Name] = fmt.Sprint(o.supervise)
	}
	return nil
}

// addSettingFlags adds the flags that submit and shell share.
func addSettingFlags(flags *pflag.FlagSet, sources *submit.Sources) {
	for _, f := range settingFlags {
		flags.String(f.flag, "", f.usage)
	}
	flags.VarP(settingsFlag(sources.Given), "conf", "c", "a setting, as `NAME=VALUE`; repeat it for more")
	flags.StringVar(&sources.PropertiesFile, "properties-file", "", "a `FILE` of settings to read in place of spark-defaults.conf")
	flags.BoolVar(&sources.LoadDefaults, "load-spark-defaults", false, "read spark-defaults.conf as well as --properties-file")
	for name := range sparkOnlyFlags {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true
	}
}

// readSettingFlags adds their settings to those given with --conf, and checks all.
func readSettingFlags(flags *pflag.FlagSet, given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(sparkOnlyFlags)) {
		if flags.Changed(name) {
			return fmt.Errorf("--%s does not apply: %s", name, sparkOnlyFlags[name])
		}
	}
	for _, f := range settingFlags {
		if flags.Changed(f.flag) {
			given[f.setting] = flags.Lookup(f.flag).Value.String()
		}
	}
	if url, ok := given[conf.Master.Name]; ok {
		if _, err := cluster.ParseMaster(url); err != nil {
			return err
		}
	}
	_, err := conf.Parse(given)
	return err
}

func (o *submitOptions) run(cmd *cobra.Command, args []string) error {
	settings, err := o.sources.Load(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if o.verbose {
		listSettings(cmd.ErrOrStderr(), settings)
	}
	if len(args) == 0 {
		return o.ask(cmd, settings)
	}
	if (o.supervise || o.detach) && conf.DeployMode.Get(settings) != "cluster" {
		return errors.New("--supervise and --detach need --deploy-mode cluster")
	}
	return driverOutcome(submit.Run(cmd.Context(), submit.Job{
		App: args[0], Args: args[1:], Settings: settings, Detach: o.detach, KillOnExit: o.killOnExit, Summary: true,
		Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
	}))
}

func driverOutcome(status int, err error) error {
	if err == nil && status != 0 {
		return exitStatus(status)
	}
	return err
}

// ask carries out --status, --kill or --logs.
func (o *submitOptions) ask(cmd *cobra.Command, settings conf.Values) error {
	ctx := cmd.Context()
	submitter, err := submit.Open(ctx, settings)
	if err != nil {
		return err
	}
	defer submitter.Close()
	switch {
	case o.kill != "":
		return submitter.Kill(ctx, o.kill)
	case o.logs != "":
		return driverOutcome(submitter.Follow(ctx, o.logs, cmd.OutOrStdout(), cmd.ErrOrStderr()))
	}
	fields, err := submitter.Status(ctx, o.status)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, f := range fields {
		fmt.Fprintf(table, "%s\t%s\n", printable.Line(f.Label), printable.Line(f.Value))
	}
	return table.Flush()
}

func listSettings(w io.Writer, settings conf.Values) {
	given := settings.Redacted()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		fmt.Fprintln(w, printable.Line(name+"="+given[name]))
	}
}
