//go:build !nocloud || kubernetes

package pods

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
)

// lastReadTries is how often the end of a log is asked for once the pod has ended. Its node may be gone.
const lastReadTries = 6

// Follow also follows an executor's pod, all of whose output goes to stderr.
func (s submitter) Follow(ctx context.Context, id string, stdout, stderr io.Writer) (int, error) {
	pod, err := s.find(ctx, id)
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t, r := s.track(ctx, pod), roleOf(pod)
	if err := t.awaitStart(ctx, r); err != nil {
		return 0, err
	}
	log := &logCopy{stdout: stdout, stderr: stderr}
	for failures := 0; ; {
		pod, gone, err := t.state()
		if err != nil {
			return 0, err
		}
		ended := gone || hasEnded(pod)
		if !gone && hasStarted(pod) {
			err = s.copyLog(ctx, t, log, !ended)
		}
		what := "read the log of the pod " + pod.Name
		switch {
		case ctx.Err() != nil:
			return 0, context.Cause(ctx)
		case log.err != nil:
			return 0, log.err
		case apierrors.IsForbidden(err) && !s.isPassing(err):
			return 0, s.explain(what, err)
		case ended && err != nil && s.isPassing(err) && failures < lastReadTries:
			pause(ctx, failures, err)
			failures++
			continue
		case ended:
			if err != nil && !apierrors.IsNotFound(err) {
				s.show("the end of the output may be missing: " + s.explain(what, err).Error())
			}
			s.warnOfLoss(pod, log.passed)
			return r.outcome(pod, gone)
		case err != nil && s.isPassing(err):
			s.warnOfRetry(what, err)
		}
		if err := t.wait(ctx); err != nil {
			return 0, err
		}
	}
}

// warnOfLoss compares what was passed on of a driver's standard output with what the driver wrote.
func (s submitter) warnOfLoss(pod *corev1.Pod, passed int64) {
	exit := mainState(pod).Terminated
	if exit == nil || pod.DeletionTimestamp != nil {
		return
	}
	var written int64
	if _, err := fmt.Sscanf(exit.Message, launcher.OutputSizeFormat, &written); err == nil && passed < written {
		s.show(fmt.Sprintf("the output is incomplete: the pod's log had %d of its %d bytes, since the kubelet rotates logs; save large results to storage", passed, written))
	}
}

// outcome is what [submitter.Follow] returns for a pod that has ended or is gone.
func (r role) outcome(pod *corev1.Pod, gone bool) (int, error) {
	end := r.endingOf(pod, gone)
	if exit := mainState(pod).Terminated; end.cause == "" || exit != nil && exit.ExitCode == 0 {
		return end.status, nil
	}
	return end.status, fmt.Errorf("the %s has ended: %s", r.name, end.cause)
}

// copyLog copies what is new in a pod's log. With follow, it goes on until the program ends or the connection breaks.
func (s submitter) copyLog(ctx context.Context, t *tracker, log *logCopy, follow bool) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { // the log of a node that is lost never ends
		for sleep(ctx, 5*time.Second) {
			if _, gone, err := t.state(); gone || err != nil {
				sleep(ctx, 5*time.Second)
				stop()
			}
		}
	}()
	pod, _, _ := t.state()
	request := s.request(http.MethodGet, "pods").Name(pod.Name).SubResource("log").
		Param("container", mainContainer(pod).Name).Param("timestamps", "true").Param("follow", strconv.FormatBool(follow))
	if !log.last.IsZero() {
		request.Param("sinceTime", log.last.Add(-time.Second).UTC().Format(time.RFC3339))
	}
	lines, err := request.Stream(ctx)
	s.note(err)
	if err != nil {
		return err
	}
	defer lines.Close()
	return log.resume(lines)
}

// logCopy passes on each line of a log once, although it reads the log over several connections that overlap.
type logCopy struct {
	stdout, stderr io.Writer
	// last is the time of the last line that was passed on, and atLast counts the lines with that time.
	last   time.Time
	atLast int
	// passed counts the bytes for stdout, and err is the failure to write them.
	passed int64
	err    error
}

// resume reads lines that each start with a time, from a point no later than the first new one.
func (l *logCopy) resume(log io.Reader) error {
	lines := bufio.NewReader(log)
	for catchingUp, repeats := true, l.atLast; l.err == nil; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err // the next connection brings the broken line again
		}
		stamp, text, _ := bytes.Cut(line, []byte(" "))
		at, err := time.Parse(time.RFC3339Nano, string(stamp))
		if err != nil { // the kubelet's own complaint
			_, _ = l.stderr.Write(line)
			continue
		}
		if catchingUp && at.Equal(l.last) && repeats > 0 {
			repeats--
			continue
		} else if catchingUp && at.Before(l.last) {
			continue
		}
		catchingUp = false
		if !at.Equal(l.last) {
			l.last, l.atLast = at, 0
		}
		l.atLast++
		if written, isStdout := launcher.Unmerge(text); isStdout {
			l.passed += int64(len(written))
			_, l.err = l.stdout.Write(written)
		} else {
			_, _ = l.stderr.Write(written) // there is nowhere to report that
		}
	}
	return l.err
}
