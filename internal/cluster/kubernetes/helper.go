package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/sys/procgroup"
)

// CommandEnv holds the path of the hibana command. The command sets it for the programs that it starts.
const CommandEnv = "HIBANA_COMMAND"

// helper is a running "hibana kubernetes VERB".
type helper struct {
	cmd     *exec.Cmd
	reports *json.Decoder
	log     *slog.Logger

	mu    sync.Mutex
	input io.WriteCloser
}

// startHelper returns the helper with its first report that is not a warning.
func startHelper(ctx context.Context, verb string, app Application, log *slog.Logger) (*helper, Report, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), cmp.Or(os.Getenv(CommandEnv), "hibana"), "kubernetes", verb)
	procgroup.KillTogether(cmd) // so that it outlasts Ctrl-C, and deletes the pods
	cmd.Env, cmd.Stderr = cluster.InheritedEnv(), os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, Report{}, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, Report{}, err
	}
	if err := cmd.Start(); err != nil {
		return nil, Report{}, fmt.Errorf("a driver on Kubernetes needs the hibana command, on the PATH or named by %s: %w", CommandEnv, err)
	}
	h := &helper{cmd: cmd, input: input, reports: json.NewDecoder(output), log: log}
	defer context.AfterFunc(ctx, func() { input.Close() })()
	_ = h.send(app) // a helper that has gone gives no report either
	first, err := h.receive()
	if err != nil {
		err = fmt.Errorf("%s ended without an answer (%w)", cmd, cmp.Or(h.stop(), err))
	} else if first.Failure != "" {
		err = errors.Join(errors.New(first.Failure), h.stop())
	}
	if err != nil {
		return nil, Report{}, cmp.Or(context.Cause(ctx), err)
	}
	return h, first, nil
}

func (h *helper) send(message any) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return json.NewEncoder(h.input).Encode(message)
}

// receive logs warnings until another report comes.
func (h *helper) receive() (Report, error) {
	for {
		var r Report
		if err := h.reports.Decode(&r); err != nil || r.Warning == "" {
			return r, err
		}
		h.log.Warn(r.Warning)
	}
}

// stop ends the helper's input and waits for it to exit. Nothing may be in receive.
func (h *helper) stop() error {
	h.input.Close()
	return h.cmd.Wait()
}
