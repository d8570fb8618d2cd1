//go:build !nocloud || kubernetes

package pods

import (
	"context"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// watchTime bounds one watch, so that a connection that has silently died is not waited on for ever.
const watchTime = 5 * time.Minute

// observer is told of pods by [client.watchPods], on one goroutine.
type observer interface {
	// listed gives all the pods. One that existed before asked and is not among them is gone.
	listed(pods []corev1.Pod, asked time.Time)
	changed(pod *corev1.Pod, gone bool)
	// failed reports whether to go on after an error.
	failed(err error) bool
}

// watchPods keeps o informed until ctx ends. However a watch ends, the next starts from a new list, so nothing is missed.
func (c *client) watchPods(ctx context.Context, selection metav1.ListOptions, o observer) {
	for failures := 0; ctx.Err() == nil; {
		err := c.listAndWatch(ctx, selection, o)
		if err == nil || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			failures = 0
		} else if failures++; ctx.Err() != nil || !o.failed(err) {
			return
		}
		pause(ctx, min(failures, 3), err)
	}
}

func (c *client) listPods(ctx context.Context, selection metav1.ListOptions) (*corev1.PodList, error) {
	list := new(corev1.PodList)
	return list, c.do(ctx, c.request(http.MethodGet, "pods").SpecificallyVersionedParams(&selection, metav1.ParameterCodec, metav1.SchemeGroupVersion), list)
}

func (c *client) listAndWatch(ctx context.Context, selection metav1.ListOptions, o observer) error {
	asked := time.Now()
	list, err := c.listPods(ctx, selection)
	if err != nil {
		return err
	}
	o.listed(list.Items, asked)

	ctx, cancel := context.WithTimeout(ctx, watchTime)
	defer cancel()
	selection.Watch, selection.ResourceVersion = true, list.ResourceVersion
	changes, err := c.request(http.MethodGet, "pods").SpecificallyVersionedParams(&selection, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
	if err != nil {
		return err
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		if pod, ok := event.Object.(*corev1.Pod); ok {
			o.changed(pod, event.Type == watch.Deleted)
		} else if event.Type == watch.Error && ctx.Err() == nil {
			return apierrors.FromObject(event.Object)
		}
	}
	return nil
}
