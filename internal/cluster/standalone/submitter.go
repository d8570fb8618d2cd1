package standalone

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/conf"
)

type submitter struct {
	client *Client
	conn   *Conn
}

// OpenSubmitter connects to the master.
func OpenSubmitter(ctx context.Context, master cluster.Master, settings conf.Values) (cluster.Submitter, error) {
	client, err := NewClient(ctx, master, conf.SecretFile.Get(settings))
	if err != nil {
		return nil, err
	}
	conn, err := client.Dial(ctx)
	if err != nil {
		client.Close()
		return nil, err
	}
	return &submitter{client, conn}, nil
}

func (s *submitter) Close() error {
	s.client.Close()
	return nil
}

func (s *submitter) Platform(context.Context) (string, error) {
	return cmp.Or(s.conn.Platform, "linux/"+runtime.GOARCH), nil
}

func (s *submitter) Submit(ctx context.Context, driver cluster.Submission) (string, error) {
	settings := driver.Settings
	if err := checkCoreLimit(settings); err != nil {
		return "", err
	}
	request := &wire.Submission{
		Name: wire.Text(conf.AppName.Get(settings)), User: userName(),
		Program:   &wire.Program{Name: wire.Text(filepath.Base(driver.Binary)), Platform: driver.Platform, Args: wire.Bytes(driver.Args)},
		Settings:  settings.Given(),
		Files:     map[string]string{},
		Driver:    &wire.Resources{Cores: count(conf.DriverCores.Get(settings)), Memory: conf.DriverMemory.Get(settings)},
		Executor:  executorSize(settings),
		Supervise: conf.Supervise.Get(settings),
	}
	request.Executor.Cores = max(request.Executor.Cores, 1)
	var err error
	if request.Program.Blob, err = s.upload(ctx, driver.Binary); err != nil {
		return "", err
	}
	for name, path := range driver.Files {
		if request.Files[name], err = s.upload(ctx, path); err != nil {
			return "", err
		}
	}
	response, err := s.conn.Submit(ctx, request)
	return response.GetId(), plain(err)
}

func (s *submitter) upload(ctx context.Context, path string) (hash string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return s.conn.upload(ctx, f)
}

func (s *submitter) Kill(ctx context.Context, id string) error {
	_, err := s.conn.Kill(ctx, &wire.KillRequest{Id: wire.Text(id)})
	if connect.CodeOf(err) == connect.CodeFailedPrecondition { // the master's one reason to refuse
		return fmt.Errorf("%w: %w", cluster.ErrEnded, plain(err))
	}
	return plain(err)
}

func (s *submitter) Status(ctx context.Context, id string) ([]cluster.Field, error) {
	response, err := s.conn.Status(ctx, &wire.StatusRequest{Id: wire.Text(id)})
	if err != nil {
		return nil, plain(err)
	}
	var fields []cluster.Field
	add := func(label, value string) {
		if value != "" {
			fields = append(fields, cluster.Field{Label: label, Value: value})
		}
	}
	status := response.GetStatus()
	add("id", status.GetId())
	add("name", status.GetName())
	add("user", status.GetUser())
	add("state", status.GetState().Word())
	add("reason", status.GetReason())
	if jobs := status.GetJobs(); jobs != nil {
		add("jobs", fmt.Sprintf("%d succeeded, %d failed, %d killed", jobs.Succeeded, jobs.Failed, jobs.Killed))
	}
	add("started", timeText(status.GetStartUnixMs()))
	add("ended", timeText(status.GetEndUnixMs()))
	for _, a := range status.GetAttempts() {
		add(fmt.Sprint("attempt ", a.Number), processText(a.Worker, a.Host, a.Exit))
	}
	for _, app := range response.Applications {
		add("application", app)
	}
	for _, e := range status.GetExecutors() {
		add("executor "+e.Id, processText(e.Worker, e.Host, e.Exit))
	}
	return fields, nil
}

func timeText(unixMilli int64) string {
	if unixMilli == 0 {
		return ""
	}
	return time.UnixMilli(unixMilli).Format(time.RFC3339)
}

func processText(worker, host string, exit *wire.Exit) string {
	state := cmp.Or(exit.GetReason(), "running")
	if words := exit.GetLastWords(); words != "" {
		state += ": " + words
	}
	if worker == "" {
		return state
	}
	return fmt.Sprintf("%s (%s): %s", worker, host, state)
}
