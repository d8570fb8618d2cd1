//go:build nocloud && !kubernetes

package main

import (
	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/internal/cluster/submit"
)

func newKubernetesCommand() *cobra.Command {
	return &cobra.Command{Use: "kubernetes", Hidden: true, RunE: func(*cobra.Command, []string) error { return submit.ErrNoKubernetes }}
}
