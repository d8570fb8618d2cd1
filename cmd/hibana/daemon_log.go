package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/logfile"
)

// daemonLog is where the master or a worker logs: a file that is rotated, or else standard error.
type daemonLog struct{ file string }

func (d *daemonLog) addFlag(flags *pflag.FlagSet) {
	flags.StringVar(&d.file, "log-file", "", "log to this `FILE`, and rotate it as the settings "+conf.LogPrefix+"* say (default: standard error)")
}

func (d *daemonLog) open(settings conf.Values, stderr io.Writer) (log *slog.Logger, closeLog func(), _ error) {
	if d.file == "" {
		return slog.New(slog.NewTextHandler(stderr, nil)), func() {}, nil
	}
	file, err := logfile.Open(d.file, logfile.PolicyOf(settings))
	if err != nil {
		return nil, nil, fmt.Errorf("--log-file: %w", err)
	}
	return slog.New(slog.NewTextHandler(file, nil)), func() { file.Close() }, nil
}
