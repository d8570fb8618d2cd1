package submit

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/yarn"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/printable"
)

// Open connects to the cluster that settings name.
func Open(ctx context.Context, settings conf.Values) (cluster.Submitter, error) {
	master, err := cluster.ParseMaster(conf.Master.Get(settings))
	if err != nil {
		return nil, err
	}
	return openSubmitter(ctx, master, settings)
}

func openSubmitter(ctx context.Context, master cluster.Master, settings conf.Values) (cluster.Submitter, error) {
	switch master.Kind {
	case cluster.Standalone:
		return standalone.OpenSubmitter(ctx, master, settings)
	case cluster.YARN:
		return yarn.NewSubmitter(settings, slog.Default())
	case cluster.Kubernetes:
		return newKubernetesSubmitter(settings, slog.Default())
	default:
		return nil, fmt.Errorf("this needs --master hibana://HOST:PORT, yarn or k8s, not %s", conf.Master.Get(settings))
	}
}

func runOnCluster(ctx context.Context, job Job, master cluster.Master, app app, settings map[string]string) (int, error) {
	s := cluster.Submission{Args: job.Args}
	var err error
	if s.Files, err = gatherFiles(settings, true); err != nil {
		return 0, err
	}
	delete(settings, conf.DriverHost.Name) // it is this machine's, from settings that also serve client mode
	if _, err := encodeSettings(settings); err != nil {
		return 0, err
	}
	if s.Settings, err = conf.Parse(settings); err != nil {
		return 0, err
	}
	submitter, err := openSubmitter(ctx, master, s.Settings)
	if err != nil {
		return 0, fmt.Errorf("cluster mode: %w", err)
	}
	defer submitter.Close()

	switch {
	case !app.inImage:
		s.Binary, s.Platform, err = buildFor(ctx, submitter, app, job)
	case master.Kind == cluster.Kubernetes:
		s.Binary, s.InImage = app.executable, true
	default:
		err = fmt.Errorf("%s names a program in a pod's image, which needs --master k8s", job.App)
	}
	if err != nil {
		return 0, err
	}
	if job.KillOnExit {
		return runTethered(ctx, submitter, s, job)
	}
	id, err := submitter.Submit(ctx, s)
	if err != nil {
		return 0, err
	}
	id = printable.Line(id)
	if job.Detach || master.Kind == cluster.YARN && !conf.WaitAppCompletion.Get(s.Settings) && !job.KillOnExit {
		_, err := fmt.Fprintln(job.Stdout, id)
		return 0, err
	}
	fmt.Fprintln(job.Stderr, "hibana: submitted", id)
	status, err := submitter.Follow(ctx, id, job.Stdout, job.Stderr)
	if ctx.Err() != nil {
		fmt.Fprintf(job.Stderr, "hibana: %s goes on; to stop it: hibana submit --master %s --kill %[1]s\n", id, conf.Master.Get(s.Settings))
	}
	return status, err
}

// buildFor returns an executable that the cluster can run, and its platform.
func buildFor(ctx context.Context, submitter cluster.Submitter, app app, job Job) (binary, platform string, _ error) {
	wanted, err := submitter.Platform(ctx)
	if err != nil {
		return "", "", err
	}
	if binary, err = app.binary(ctx, wanted, true, job.Stderr); err != nil {
		return "", "", err
	}
	if platform, err = platformOf(binary); err != nil {
		return "", "", fmt.Errorf("cluster mode needs a Go program: %w", err)
	}
	if !strings.HasPrefix(platform, "linux/") {
		return "", "", fmt.Errorf("%s is built for %s and the cluster runs %s; submit its package, which is then cross-compiled", job.App, platform, wanted)
	}
	return binary, platform, nil
}
