//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	reviewInterval = 100 * time.Millisecond
	// releaseGrace is the seconds that a released executor gets to exit. It holds nothing that is worth handing over.
	releaseGrace = 2
)

// allocator sends the requests that a [pool] calls for.
type allocator struct {
	*pool
	client *client
	// model is an executor's pod but for its name and id.
	model *corev1.Pod
}

// run keeps the pods as the pool wants them, until ctx ends.
func (a *allocator) run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { a.client.watchPods(ctx, a.selection(), crashReader{a, ctx, a.client, map[string]string{}}) })
	parts.Go(func() { a.keepCreating(ctx) })
	parts.Go(func() { a.keepDeleting(ctx) })
	parts.Go(func() { a.keepDiagnosing(ctx) })
	parts.Wait()
}

func (a *allocator) selection() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: contextLabel + "=" + a.model.Labels[contextLabel]}
}

// failed implements [observer]. Executors that are running need no API server, so the application outlasts any outage.
func (a *allocator) failed(err error) bool {
	a.client.warnOfRetry("watch the executors' pods", err)
	return true
}

// sleep reports whether ctx is still alive after d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func (a *allocator) keepCreating(ctx context.Context) {
	var stuck time.Time
	for wait, failures, total := time.Duration(0), 0, 0; sleep(ctx, wait); {
		n, err := a.createBatch(ctx)
		total += n
		wait = reviewInterval
		if n > 0 {
			wait, failures, stuck = conf.KubeBatchDelay.Get(a.settings), 0, time.Time{}
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		const what = "create an executor's pod"
		if a.client.isPassing(err) {
			a.client.warnOfRetry(what, err)
		} else {
			refusal := &obstacle{kind: "refused", text: a.client.explain(what, err).Error(), severity: lasting}
			if total == 0 { // it has never worked
				refusal.severity = hopeless
			}
			a.refused(refusal, &stuck)
		}
		wait = retryDelay(failures, err)
		failures++
	}
}

func (a *allocator) createBatch(ctx context.Context) (n int, _ error) {
	for ; n < conf.KubeBatchSize.Get(a.settings) && ctx.Err() == nil; n++ {
		id, ok := a.toCreate()
		if !ok {
			break
		}
		// A request that was cancelled could still create a pod after the others have been deleted.
		if err := a.create(context.WithoutCancel(ctx), id); err != nil {
			return n, err
		}
		a.created(id)
	}
	return n, nil
}

func (a *allocator) create(ctx context.Context, id task.ExecutorID) error {
	pod := a.model.DeepCopy()
	pod.Name, pod.Labels[executorLabel], pod.Spec.Containers[0].Args = a.podName(id), string(id), []string{string(id)}
	err := a.client.do(ctx, a.client.request(http.MethodPost, "pods").Body(pod), nil)
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// An earlier try may have succeeded although its answer was lost.
	var other corev1.Pod
	if err := a.client.do(ctx, a.client.request(http.MethodGet, "pods").Name(pod.Name), &other); err != nil || other.Labels[contextLabel] == pod.Labels[contextLabel] {
		return err
	}
	return fmt.Errorf("%w; give each application its own %s", err, conf.KubeExecutorPrefix.Name)
}

func (a *allocator) keepDeleting(ctx context.Context) {
	for failures := 0; sleep(ctx, reviewInterval); {
		if err := a.deleteReleased(ctx); err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			a.client.warnOfRetry("delete an executor's pod", err)
			pause(ctx, failures, err)
			failures++
		}
	}
}

func (a *allocator) deleteReleased(ctx context.Context) error {
	var requests errgroup.Group
	requests.SetLimit(16)
	for _, name := range a.toDelete() {
		requests.Go(func() error {
			err := a.client.remove(ctx, "pods", name, new(int64(releaseGrace)))
			if err == nil {
				a.deleted(name)
			}
			return err
		})
	}
	return requests.Wait()
}

// keepDiagnosing tells the pool why pods have not started.
func (a *allocator) keepDiagnosing(ctx context.Context) {
	for eventsRead := time.Now(); sleep(ctx, time.Second); {
		var unexplained *corev1.Pod
		for _, pod := range a.pending() {
			if o := executorRole.obstacleOf(pod); o != nil {
				a.obstructed(pod.Name, o)
			} else {
				unexplained = cmp.Or(unexplained, pod)
			}
		}
		if unexplained == nil {
			eventsRead = time.Now()
		} else if time.Since(eventsRead) >= eventInterval { // the oldest pod stands for all
			eventsRead = time.Now()
			if o := a.client.obstacleInEvents(ctx, executorRole, unexplained); o != nil {
				a.obstructed(unexplained.Name, o)
			}
		}
	}
}
