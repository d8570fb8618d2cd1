//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hibana-go/hibana/internal/cluster"
)

const (
	// crashLogLines is enough for the stacks of a few thousand goroutines.
	crashLogLines = "100000"
	// crashLogTimeout is less than the driver waits to hear why an executor is gone.
	crashLogTimeout = 10 * time.Second
)

// crashReader is an [observer] that gives a pod that has crashed the cause as its termination message. The kubelet's
// own is the end of the log, and the cause is at the start of a far longer report.
type crashReader struct {
	observer
	ctx    context.Context
	client *client
	// causes has an entry for each crashed pod that still exists.
	causes map[string]string
}

func (r crashReader) listed(pods []corev1.Pod, asked time.Time) {
	for i := range pods {
		r.explain(&pods[i])
	}
	r.observer.listed(pods, asked)
}

func (r crashReader) changed(pod *corev1.Pod, gone bool) {
	r.explain(pod)
	if gone {
		delete(r.causes, pod.Name)
	}
	r.observer.changed(pod, gone)
}

func (r crashReader) explain(pod *corev1.Pod) {
	exit := mainState(pod).Terminated
	if exit == nil || exit.ExitCode != cluster.CrashStatus {
		return
	}
	if _, known := r.causes[pod.Name]; !known {
		r.causes[pod.Name] = r.readCause(pod)
	}
	exit.Message = cmp.Or(r.causes[pod.Name], exit.Message)
}

// readCause returns "" if the log cannot be read, as when the driver's role does not allow it.
func (r crashReader) readCause(pod *corev1.Pod) string {
	ctx, cancel := context.WithTimeout(r.ctx, crashLogTimeout)
	defer cancel()
	log, err := r.client.request(http.MethodGet, "pods").Name(pod.Name).SubResource("log").
		Param("container", mainContainer(pod).Name).Param("tailLines", crashLogLines).Stream(ctx)
	if err != nil {
		return ""
	}
	defer log.Close()
	var finder cluster.CrashFinder
	_, _ = io.Copy(&finder, log) // a part is better than nothing
	return finder.Cause()
}
