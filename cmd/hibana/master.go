package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/standalone/master"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/ui/page"
)

const masterUIPort = 8080

type masterOptions struct {
	config     master.Config
	port       uint16
	secretFile string
	web        webOptions
	log        daemonLog
}

func newMasterCommand() *cobra.Command {
	var o masterOptions
	cmd := &cobra.Command{
		Use:   "master",
		Short: "Run the master of a standalone cluster",
		Long: `Master shares the cores and memory of workers among applications.

On its first start it makes the cluster's secret. Whoever has a copy of that file can run code on
the workers, and nobody else can. Applications keep running while the master restarts.`,
		Example: `  hibana master
  hibana master --host 10.0.0.1 --default-cores 16`,
		Args: cobra.MatchAll(cobra.NoArgs, o.check),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.config.Host, "host", rpc.Loopback, "the `ADDRESS` to listen on; give one that other machines reach to let them in")
	flags.Uint16VarP(&o.port, "port", "p", cluster.DefaultPort, "the `PORT` to listen on; 0 takes a free one")
	flags.StringVar(&o.secretFile, "secret-file", "", secretFileUsage)
	flags.StringVarP(&o.config.Dir, "work-dir", "d", "", "the `FOLDER` for programs and the records of submissions and applications (default: hibana/master-PORT in the user's cache folder)")
	flags.IntVar(&o.config.DefaultCores, "default-cores", 0, "the most `CORES` for an application without --total-executor-cores (default: all)")
	flags.DurationVar(&o.config.Timeout, "worker-timeout", master.DefaultTimeout, "the `TIME` after which a silent worker or driver counts as lost")
	flags.DurationVar(&o.config.Retain, "retain", master.DefaultRetain, "the `TIME` for which an unused program is kept")
	o.web.addFlags(flags, "webui-", masterUIPort)
	o.log.addFlag(flags)
	return cmd
}

func (o *masterOptions) check(*cobra.Command, []string) error {
	if o.config.DefaultCores < 0 || o.config.Timeout < time.Second || o.config.Retain < time.Minute {
		return errors.New("--default-cores must be at least 0, --worker-timeout 1s and --retain 1m")
	}
	return o.web.check()
}

func (o *masterOptions) run(cmd *cobra.Command, _ []string) error {
	secretFile, err := standalone.SecretFile(o.secretFile)
	if err != nil {
		return err
	}
	if o.config.Key, err = rpc.EnsureKeyFile(secretFile); err != nil {
		return err
	}
	log, closeLog, err := o.log.open(o.web.settings, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer closeLog()
	o.config.Port, o.config.Log = int(o.port), log
	m, err := master.Start(o.config)
	if err != nil {
		return err
	}
	pages, err := o.web.serve(page.Master{Snapshot: m.Snapshot, Log: m.Log}.Handler())
	if err != nil {
		return errors.Join(err, m.Close())
	}
	o.config.Log.Info("master started", "url", m.URL(), "ui", pages.OwnerURL(), "secret", secretFile, "dir", m.Dir())
	<-cmd.Context().Done()
	return errors.Join(pages.Close(), m.Close())
}
