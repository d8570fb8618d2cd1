//go:build !nocloud || kubernetes

package pods

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hibana-go/hibana/internal/sys/mailbox"
)

// tracker follows one pod. It keeps the last state of a pod that is deleted, which says why.
type tracker struct {
	client *client
	news   mailbox.Signal

	mu   sync.Mutex
	pod  *corev1.Pod
	gone bool
	// failingSince is zero while the watch works, and err is set once it has been given up.
	failingSince time.Time
	err          error
}

// track follows a pod until ctx ends.
func (c *client) track(ctx context.Context, pod *corev1.Pod) *tracker {
	t := &tracker{client: c, pod: pod, news: mailbox.NewSignal()}
	go c.watchPods(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + pod.Name}, t)
	return t
}

func (t *tracker) listed(pods []corev1.Pod, _ time.Time) {
	if len(pods) > 0 {
		t.changed(&pods[0], false)
	} else {
		pod, _, _ := t.state()
		t.changed(pod, true)
	}
}

func (t *tracker) changed(pod *corev1.Pod, gone bool) {
	defer t.news.Notify()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failingSince = time.Time{}
	if pod.UID != t.pod.UID { // another pod has taken the name
		t.gone = true
	} else {
		t.pod, t.gone = pod, gone
	}
}

func (t *tracker) failed(err error) bool {
	defer t.news.Notify()
	t.mu.Lock()
	defer t.mu.Unlock()
	what := "watch the pod " + t.pod.Name
	if t.failingSince.IsZero() {
		t.failingSince = time.Now()
	}
	if t.client.isPassing(err) && time.Since(t.failingSince) < t.client.patience() {
		t.client.warnOfRetry(what, err)
	} else {
		t.err = t.client.explain(what, err)
	}
	return t.err == nil
}

func (t *tracker) state() (_ *corev1.Pod, gone bool, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pod, t.gone, t.err
}

// wait returns when there is news or a second has passed.
func (t *tracker) wait(ctx context.Context) error {
	select {
	case <-t.news:
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// awaitStart returns once the pod's program has started or never will. Meanwhile it warns of obstacles.
func (t *tracker) awaitStart(ctx context.Context, r role) error {
	var stuck time.Time
	for eventsRead := time.Now(); ; {
		pod, gone, err := t.state()
		if err != nil || gone || hasStarted(pod) || hasEnded(pod) {
			return err
		}
		o := r.obstacleOf(pod)
		if o == nil && time.Since(eventsRead) >= eventInterval {
			o, eventsRead = t.client.obstacleInEvents(ctx, r, pod), time.Now()
		}
		if o != nil {
			if err := o.verdict(&stuck, t.client.settings); err != nil {
				return err
			}
			t.client.warn(o.kind, o.text)
		}
		if err := t.wait(ctx); err != nil {
			return err
		}
	}
}
