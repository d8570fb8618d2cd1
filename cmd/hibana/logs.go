package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hibana-go/hibana/accesslog"
	"github.com/hibana-go/hibana/rdd"
)

type logsFlags struct {
	json, skipCorrupt bool
	html, master      string
	top               uint32
	minHits           uint64
	settings          settingsFlag

	group                       bool
	logFormat, client, timezone string
	since, until, path          string
	statuses                    []string
}

func newLogsCommand() *cobra.Command {
	f := logsFlags{settings: settingsFlag{}}
	var opts accesslog.Options
	cmd := &cobra.Command{
		Use:   "logs [flags] PATH...",
		Short: "Summarize access logs: what broke, and when",
		Long: `Summarize access logs: failing and slow endpoints, busy hours, statuses, sizes,
clients, referrers, bots, and lines that do not parse.

The formats of Apache, nginx, Caddy, Traefik, HAProxy, Envoy, Istio, IIS and AWS
ALB, CloudFront and S3 are recognized, also inside Docker, containerd and syslog.

A PATH is a file, folder, glob or URL, or - for standard input. Files may be
compressed with gzip, zstd, bzip2, xz and others.`,
		Example: `  hibana logs /var/log/nginx/access.log*
  hibana logs --html report.html --top 25 logs/
  hibana logs --since 2h --status 5xx --path /api/ --group access.log
  hibana logs --log-format '$remote_addr [$time_local] "$request" $status' app.log
  kubectl logs deploy/ingress | hibana logs --json -
  hibana logs --master yarn --min-hits 1000 'hdfs:///logs/2025-03-*'`,
		Args: func(cmd *cobra.Command, paths []string) (err error) {
			if len(paths) == 0 {
				return errors.New("name a log file or folder, or - for standard input")
			}
			if opts, err = f.options(time.Now()); err != nil {
				return err
			}
			if cmd.Flags().Changed("html") {
				return checkPagePath(f.html)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			opts.ClientsAbove = rdd.Optional[int64]{Value: int64(min(f.minHits, 1<<63-1)), OK: cmd.Flags().Changed("min-hits")}
			var report *accesslog.Report
			cfg := rdd.Config{Name: "hibana logs", Master: f.master, Settings: f.settings}
			err := rdd.Run(cmd.Context(), cfg, func(ctx context.Context, sc *rdd.Context) (err error) {
				report, err = analyzeLogs(ctx, f.lines(sc, paths), opts)
				return err
			})
			if err != nil {
				return err
			}
			return f.write(cmd.OutOrStdout(), report, paths)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.json, "json", false, "print JSON instead of tables")
	flags.StringVar(&f.html, "html", "", "also write a page with charts to `FILE`")
	flags.Uint32Var(&f.top, "top", 10, "list `N` names in each table")
	flags.Uint64Var(&f.minHits, "min-hits", 0, "list every client with more than `N` requests")
	flags.StringVar(&f.since, "since", "", "count requests from `TIME` on, such as '2026-03-04 10:00', or 2h ago as 2h")
	flags.StringVar(&f.until, "until", "", "count requests before `TIME`")
	flags.StringSliceVar(&f.statuses, "status", nil, "count only these `STATUSES`, such as 404,5xx")
	flags.StringVar(&f.path, "path", "", "count only endpoints that start with `PREFIX`, in which * stands for any text")
	flags.BoolVar(&f.group, "group", false, "count /users/17?x=1 as /users/:id")
	flags.StringVar(&f.timezone, "timezone", "UTC", "show times in `ZONE`, such as Europe/Berlin, Local or +05:30")
	flags.StringVar(&f.client, "client", "address", "take the client from this `SOURCE`: address, or forwarded for X-Forwarded-For")
	flags.StringVar(&f.logFormat, "log-format", "", "read lines as `FORMAT`: a name, an nginx log_format or an Apache LogFormat")
	flags.BoolVar(&f.skipCorrupt, "skip-corrupt-files", false, "keep what can be read of a damaged archive, and warn")
	flags.StringVar(&f.master, "master", "", "run on the master at `URL` (default $HIBANA_MASTER, else local[*])")
	flags.Var(f.settings, "conf", "a setting, as `name=value`; may be repeated")
	return cmd
}

func (f *logsFlags) lines(sc *rdd.Context, paths []string) rdd.RDD[rdd.Line] {
	opts := []rdd.Option{rdd.Recursive()}
	if f.skipCorrupt {
		opts = append(opts, rdd.SkipCorruptFiles())
	}
	var inputs []rdd.RDD[rdd.Line]
	for _, list := range commaLists(paths) {
		inputs = append(inputs, sc.Lines(list, opts...))
	}
	return inputs[0].Union(inputs[1:]...)
}

// commaLists joins neighbouring paths into lists. A list is listed as a whole, so a rotation between two
// of its paths cannot count one file twice. A path that a list could misread stays alone.
func commaLists(paths []string) (lists []string) {
	standsAlone := func(path string) bool { return path == "" || strings.ContainsAny(path, `,{}\`) }
	for len(paths) > 0 {
		n := slices.IndexFunc(paths, standsAlone)
		if n < 0 {
			n = len(paths)
		}
		n = max(n, 1)
		lists, paths = append(lists, strings.Join(paths[:n], ",")), paths[n:]
	}
	return lists
}

func analyzeLogs(ctx context.Context, lines rdd.RDD[rdd.Line], opts accesslog.Options) (*accesslog.Report, error) {
	// The engine names the line of Go, or the task, that met an error. A user of the command wants only the cause.
	if _, err := lines.NumPartitions(ctx); err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	report, err := accesslog.Analyze(ctx, lines, opts)
	if failed, ok := errors.AsType[*rdd.TaskError](err); ok {
		return nil, errors.New(strings.Replace(failed.Err.Error(), "the SkipCorruptFiles option", "--skip-corrupt-files", 1))
	} else if err != nil {
		return nil, err
	}
	for i, m := range report.FirstMalformed {
		report.FirstMalformed[i].Path = displayName(m.Path)
	}
	for _, format := range report.Formats {
		for i, path := range format.Files {
			format.Files[i] = displayName(path)
		}
	}
	return report, nil
}

// displayName shortens a path that lies under the current folder.
func displayName(path string) string {
	if path == "-" {
		return "(standard input)"
	}
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

func (f *logsFlags) write(out io.Writer, report *accesslog.Report, paths []string) error {
	if f.json {
		if err := report.WriteJSON(out); err != nil {
			return err
		}
	}
	if err := report.Err(); err != nil {
		return err
	}
	if !f.json {
		if err := report.WriteText(out); err != nil {
			return err
		}
	}
	if f.html == "" {
		return nil
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page, pageTitle(paths)); err != nil {
		return err
	}
	return os.WriteFile(f.html, page.Bytes(), 0o666)
}

func pageTitle(paths []string) string {
	title := displayName(paths[0])
	if len(paths) > 1 {
		title += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	return title
}

// checkPagePath fails before the work is done, and saves the first log of "--html *.log".
func checkPagePath(path string) error {
	if path == "" {
		return errors.New("--html needs a file name")
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		return fmt.Errorf("--html: %s is a folder", path)
	case info.Size() > 0 && !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))):
		return fmt.Errorf("--html would replace %s, which is not an .html file", path)
	}
	return nil
}
