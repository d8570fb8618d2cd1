//go:build !nocloud || kubernetes

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes/pods"
	"github.com/hibana-go/hibana/internal/task"
)

// A driver that this command starts, or is, has this same command as its helper.
func init() {
	if self, err := os.Executable(); err == nil {
		os.Setenv(kubernetes.CommandEnv, self)
	}
}

// newKubernetesCommand returns the commands that drivers and pods run. People have no use for them.
func newKubernetesCommand() *cobra.Command {
	group := &cobra.Command{Use: "kubernetes", Hidden: true}
	add := func(name string, args int, run func(cmd *cobra.Command, args []string) error) {
		group.AddCommand(&cobra.Command{Use: name, Hidden: true, Args: cobra.ExactArgs(args), RunE: run})
	}
	for name, help := range map[string]func(context.Context, io.Reader, io.Writer){"route": pods.Route, "manage": pods.Manage} {
		add(name, 0, func(cmd *cobra.Command, _ []string) error {
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a driver that has died still has pods to delete
			help(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
			return nil
		})
	}
	add("install", 0, func(*cobra.Command, []string) error { return launcher.Install() })
	add("receive", 0, func(cmd *cobra.Command, _ []string) error {
		err := launcher.Receive(cmd.InOrStdin())
		if err == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), launcher.Receipt)
		}
		return err
	})
	add("driver", 0, func(cmd *cobra.Command, _ []string) error {
		return driverOutcome(launcher.RunDriver(cmd.Context(), cmd.OutOrStdout()))
	})
	add("executor", 1, func(cmd *cobra.Command, args []string) error {
		return launcher.BecomeExecutor(cmd.Context(), task.ExecutorID(args[0]))
	})
	return group
}
