package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/ui/history"
	"github.com/hibana-go/hibana/internal/ui/status"
)

const historyPort = 18080

func newHistoryCommand() *cobra.Command {
	var web webOptions
	cmd := &cobra.Command{
		Use:   "history DIR",
		Short: "Serve the web UI of past applications from their event logs",
		Long: `History serves the web UI and Spark's /api/v1 for every event log in DIR, until it is interrupted.

An application writes its log there if spark.eventLog.dir names DIR. The log of one that is still
running, or that crashed, opens too.`,
		Example: `  hibana submit --conf spark.eventLog.dir=/tmp/events ./wordcount book.txt
  hibana history /tmp/events`,
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error { return web.check() }),
		RunE: func(cmd *cobra.Command, args []string) error { return serveHistory(cmd, args[0], &web) },
	}
	web.addFlags(cmd.Flags(), "", historyPort)
	return cmd
}

func serveHistory(cmd *cobra.Command, dir string, web *webOptions) error {
	stores := storage.New(web.settings)
	defer stores.Close()
	folder, err := history.Open(cmd.Context(), stores, dir, status.LimitsFrom(web.settings))
	if err != nil {
		return err
	}
	server, err := web.serve(folder.Handler())
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "History:", server.OwnerURL())
	<-cmd.Context().Done()
	return server.Close()
}
