//go:build !nocloud || kubernetes

package pods

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/conf"
)

const (
	requestTimeout = 30 * time.Second
	// firstPatience is for a server that has never answered, whose address may well be wrong.
	firstPatience = 5 * time.Second
	// settleTime is how long after an outage a refusal is not believed. An API server that has just started refuses
	// everyone until it has read the roles.
	settleTime = 30 * time.Second
	// warningInterval is how often a warning is repeated while its cause lasts.
	warningInterval = time.Minute
	longestPause    = 10 * time.Second
)

// client is a connection to one namespace of a cluster. It is safe for concurrent use.
type client struct {
	api       *rest.RESTClient
	config    *rest.Config
	namespace string
	settings  conf.Values
	show      func(warning string)

	mu sync.Mutex
	// answered is set once the server is known to exist, and lastOutage is when it last could not be reached.
	answered   bool
	lastOutage time.Time
	warned     map[string]time.Time
}

// newClient sends no request.
func newClient(settings conf.Values, show func(warning string)) (*client, error) {
	klog.SetLogger(logr.Discard()) // what matters reaches the user as an error or a warning
	config, namespace, err := findCluster(settings)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	c := &client{config: config, namespace: namespace, settings: settings, show: show, answered: kubernetes.InPod(), warned: map[string]time.Time{}}
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.WarningHandler = "hibana", c
	config.QPS, config.Burst = 100, 200 // the default of 5 would take minutes over a large application's pods
	c.api, err = rest.RESTClientFor(config)
	return c, err
}

// HandleWarningHeader implements [rest.WarningHandler].
func (c *client) HandleWarningHeader(_ int, _, text string) { c.warn(text, "Kubernetes warns: "+text) }

// warn shows a warning, unless one of the same kind was shown a short while ago.
func (c *client) warn(kind, warning string) {
	c.mu.Lock()
	recent := time.Since(c.warned[kind]) < warningInterval
	if !recent {
		c.warned[kind] = time.Now()
	}
	c.mu.Unlock()
	if !recent {
		c.show(warning)
	}
}

// request starts a request for a resource of the namespace. Retries are left to callers, which warn of them.
func (c *client) request(method, resource string) *rest.Request {
	return c.api.Verb(method).Namespace(c.namespace).Resource(resource).MaxRetries(0)
}

// do sends a request once. result may be nil.
func (c *client) do(ctx context.Context, request *rest.Request, result runtime.Object) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer := request.Do(ctx)
	err := answer.Error()
	c.note(err)
	if err == nil && result != nil {
		return answer.Into(result)
	}
	return err
}

// note records what a request's outcome says of the server.
func (c *client) note(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil || statusCode(err) != 0 {
		c.answered = true
	} else if !errors.Is(err, context.Canceled) {
		c.lastOutage = time.Now()
	}
}

// statusCode returns the HTTP status of a server's refusal, and 0 for any other error.
func statusCode(err error) int {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(refusal.ErrStatus.Code)
	}
	return 0
}

// isPassing reports whether a request that failed may succeed later with nothing changed.
func (c *client) isPassing(err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch code := statusCode(err); code {
	case 0:
		_, isNetwork := errors.AsType[*net.OpError](err)
		return c.answered || isNetwork
	case http.StatusUnauthorized, http.StatusForbidden:
		return isOverQuota(err) || time.Since(c.lastOutage) < settleTime
	default:
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || apierrors.IsConflict(err)
	}
}

// retry calls try until it succeeds or fails for good. what says what it does, as in "create the driver's pod".
func (c *client) retry(ctx context.Context, what string, try func() error) error {
	for start, failures := time.Now(), 0; ; failures++ {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		if isOverQuota(err) {
			start = time.Now()
		}
		if !c.isPassing(err) || time.Since(start) > c.patience() {
			return c.explain(what, err)
		}
		c.warnOfRetry(what, err)
		pause(ctx, failures, err)
	}
}

func (c *client) patience() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.answered {
		return firstPatience
	}
	return conf.KubeAPITimeout.Get(c.settings)
}

func (c *client) warnOfRetry(what string, err error) {
	c.warn(fmt.Sprint("retry ", statusCode(err)), "still trying: "+c.explain(what, err).Error())
}

// retryDelay grows with the failures in a row, and is at least what a throttling server asks for.
func retryDelay(failures int, err error) time.Duration {
	asked, _ := apierrors.SuggestsClientDelay(err)
	return max(min(250*time.Millisecond<<min(failures, 8), longestPause), time.Duration(asked)*time.Second)
}

func pause(ctx context.Context, failures int, err error) {
	select {
	case <-time.After(retryDelay(failures, err)):
	case <-ctx.Done():
	}
}

func (c *client) getPod(ctx context.Context, name string) (*corev1.Pod, error) {
	pod := new(corev1.Pod)
	return pod, c.retry(ctx, "read the pod "+name, func() error { return c.do(ctx, c.request(http.MethodGet, "pods").Name(name), pod) })
}

// remove deletes an object that may be gone already. grace may be nil for a pod's own grace period.
func (c *client) remove(ctx context.Context, resource, name string, grace *int64) error {
	options := &metav1.DeleteOptions{GracePeriodSeconds: grace}
	if err := c.do(ctx, c.request(http.MethodDelete, resource).Name(name).Body(options), nil); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
