//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
)

// cleanupTime is how long an application that has ended waits for the API server, to delete what it made.
const cleanupTime = 30 * time.Second

// helper is this process as a driver's helper. Package kubernetes has the other side.
type helper struct {
	app      kubernetes.Application
	settings conf.Values
	client   *client
	orders   *json.Decoder

	mu      sync.Mutex
	reports *json.Encoder
}

// Route reads an application from in, and reports to out the address at which pods are likely to reach this machine.
func Route(_ context.Context, in io.Reader, out io.Writer) {
	help(in, out, func(h *helper) error {
		address := hostPort(h.client.api.Get().URL())
		host, err := rpc.HostToward(address)
		if err == nil && net.ParseIP(host).IsLoopback() {
			err = fmt.Errorf("the API server %s is on loopback, which says nothing of how pods reach this machine", address)
		}
		if err != nil {
			return fmt.Errorf("%w; set %s, or use --deploy-mode cluster", err, conf.DriverHost.Name)
		}
		h.report(kubernetes.Report{Host: host})
		return nil
	})
}

// Manage reads an application from in, and runs its executors until in ends. It then deletes them, however the driver ended.
func Manage(ctx context.Context, in io.Reader, out io.Writer) {
	help(in, out, func(h *helper) error { return h.manage(ctx) })
}

func help(in io.Reader, out io.Writer, work func(*helper) error) {
	h := &helper{orders: json.NewDecoder(in), reports: json.NewEncoder(out)}
	err := h.orders.Decode(&h.app)
	if err == nil {
		h.settings = knownSettings(h.app.Settings)
		h.client, err = newClient(h.settings, func(warning string) { h.report(kubernetes.Report{Warning: warning}) })
	}
	if err == nil {
		err = work(h)
	}
	if err != nil {
		h.report(kubernetes.Report{Failure: err.Error()})
	}
}

// knownSettings leaves out those of a later release. The driver has checked them all.
func knownSettings(given map[string]string) conf.Values {
	known := map[string]string{}
	for name, value := range given {
		if _, err := conf.Parse(map[string]string{name: value}); err == nil {
			known[name] = value
		}
	}
	settings, _ := conf.Parse(known)
	return settings
}

func (h *helper) report(r kubernetes.Report) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_ = h.reports.Encode(r) // if the driver has gone, the end of the input says so too
}

func (h *helper) manage(signalled context.Context) error {
	suffix := h.app.ID[strings.LastIndex(h.app.ID, "-")+1:] // the random part
	name := slug(h.app.Name) + "-" + suffix
	a := &allocator{client: h.client, pool: &pool{
		prefix: cmp.Or(conf.KubeExecutorPrefix.Get(h.settings), name), cores: h.app.Cores, settings: h.settings, report: h.report, warn: h.client.warn,
	}}
	ctx, stop := context.WithCancel(signalled)
	defer stop()
	go func() {
		defer stop()
		for {
			var order kubernetes.Order
			if h.orders.Decode(&order) != nil {
				return
			}
			a.obey(order)
		}
	}()

	driverPod, err := h.findDriverPod(ctx)
	if err != nil {
		return err
	}
	b := h.blueprint(name+"-executors", driverPod)
	var scratch []string
	if a.model, scratch, err = h.executorPod(b); err != nil {
		return err
	}
	bundle, err := launcher.OpenBundle(h.app.Binary, nil)
	if err != nil {
		return fmt.Errorf("opening the program for its executors: %w", err)
	}
	defer bundle.Close()
	server, source, err := h.serve(bundle)
	if err != nil {
		return err
	}
	defer server.Close()

	if err := h.client.retry(ctx, "list pods", func() error {
		_, err := h.client.listPods(ctx, a.selection())
		return err
	}); err != nil {
		return err
	}
	secret := b.planSecret(launcher.Plan{
		Files: bundle.Files, ImagePath: h.app.Binary, Args: h.app.Args, Env: cluster.ExecutorEnv(h.settings), Scratch: scratch,
		Driver: h.app.Driver, Source: source, Key: h.app.Key, Cores: h.app.Cores, Port: conf.BlockManagerPort.Get(h.settings),
	}, driverPod)
	defer h.cleanUp(context.WithoutCancel(ctx), a, secret)
	if err := h.client.createSecret(ctx, secret); err != nil {
		return err
	}
	a.model.OwnerReferences = secret.OwnerReferences
	if driverPod == nil { // the Secret stands in for it, so that one deletion removes everything
		a.model.OwnerReferences = ownedBy("Secret", secret.ObjectMeta)
	}

	h.report(kubernetes.Report{Ready: true})
	a.run(ctx)
	if signalled.Err() != nil {
		return errors.New("the process that manages the executors' pods was told to stop")
	}
	return nil
}

// findDriverPod returns nil if the driver does not run in a pod of the namespace.
func (h *helper) findDriverPod(ctx context.Context) (*corev1.Pod, error) {
	if name := conf.KubeDriverPod.Get(h.settings); name != "" {
		return h.client.getPod(ctx, name)
	}
	if !kubernetes.InPod() {
		return nil, nil
	}
	name, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	pod, err := h.client.getPod(ctx, name)
	if apierrors.IsNotFound(err) || err == nil && !isOwnAddress(pod.Status.PodIP) {
		h.client.warn("owner", fmt.Sprintf("the driver's pod is not %s in the namespace %s, so deleting it will leave the executors behind; set %s",
			name, h.client.namespace, conf.KubeDriverPod.Name))
		return nil, nil
	}
	return pod, err
}

// isOwnAddress accepts an empty address, since a pod's status may lag behind its start.
func isOwnAddress(ip string) bool {
	addresses, _ := net.InterfaceAddrs()
	return ip == "" || slices.ContainsFunc(addresses, func(a net.Addr) bool { return strings.HasPrefix(a.String(), ip+"/") })
}

func (h *helper) blueprint(secret string, driverPod *corev1.Pod) blueprint {
	b := blueprint{
		role: executorRole, app: h.app.ID, appName: h.app.Name, secret: secret, arch: runtime.GOARCH, cores: h.app.Cores, memory: h.app.Memory, parent: driverPod,
		ports: []corev1.ContainerPort{{Name: "blockmanager", ContainerPort: int32(conf.BlockManagerPort.Get(h.settings))}},
	}
	if driverPod != nil {
		b.app = cmp.Or(driverPod.Labels[appLabel], b.app)
	}
	return b
}

func (h *helper) executorPod(b blueprint) (_ *corev1.Pod, scratch []string, _ error) {
	pod, scratch, err := b.build(h.settings)
	if err != nil {
		return nil, nil, err
	}
	pod.Labels[contextLabel] = h.app.ID
	// Executors have the driver's account, for the sake of a cloud's workload identity, but not its token.
	pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, conf.KubeDriver.ServiceAccount.Get(h.settings))
	if b.parent != nil {
		pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, b.parent.Spec.ServiceAccountName)
	}
	pod.Spec.AutomountServiceAccountToken = cmp.Or(pod.Spec.AutomountServiceAccountToken, new(false))
	if conf.KubeGracePeriod.IsSet(h.settings) {
		pod.Spec.TerminationGracePeriodSeconds = new(int64(math.Ceil(conf.KubeGracePeriod.Get(h.settings).Seconds())))
	}
	return pod, scratch, nil
}

// serve offers the program to whoever has the application's key, and returns the address for pods.
func (h *helper) serve(bundle *launcher.Bundle) (_ *rpc.Server, address string, _ error) {
	host, _, err := net.SplitHostPort(h.app.Driver)
	if err != nil {
		return nil, "", err
	}
	port := conf.DriverBlockManagerPort.Get(h.settings)
	if kubernetes.InPod() && !conf.DriverBlockManagerPort.IsSet(h.settings) {
		port = conf.BlockManagerPort.Get(h.settings)
	}
	server, err := rpc.Listen(h.app.Key, cmp.Or(conf.DriverBindAddress.Get(h.settings), host), port, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, "", fmt.Errorf("opening a port to serve the program (see %s): %w", conf.DriverBlockManagerPort.Name, err)
	}
	server.Serve(bundle)
	return server, net.JoinHostPort(host, strconv.Itoa(server.Port())), nil
}

func (h *helper) cleanUp(ctx context.Context, a *allocator, secret *corev1.Secret) {
	ctx, cancel := context.WithTimeout(ctx, cleanupTime)
	defer cancel()
	a.releaseAll()
	err := h.client.retry(ctx, "delete the executors' pods", func() error { return a.deleteReleased(ctx) })
	// A Secret that the driver's pod owns goes with that pod, so a driver's role need not allow deleting any.
	if secret.OwnerReferences == nil && secret.UID != "" && conf.KubeDeleteOnTermination.Get(h.settings) {
		err = h.client.retry(ctx, "delete the application's Secret", func() error { return h.client.remove(ctx, "secrets", secret.Name, nil) })
	}
	if err != nil {
		h.client.show(fmt.Sprintf("%v; to remove what is left: kubectl delete pods,secrets --namespace %s --selector %s=%s",
			err, h.client.namespace, appLabel, secret.Labels[appLabel]))
	}
}

// createSecret fills in the UID of a Secret that has no owner.
func (c *client) createSecret(ctx context.Context, secret *corev1.Secret) error {
	return c.retry(ctx, "create the application's Secret", func() error {
		create := func() error { return c.do(ctx, c.request(http.MethodPost, "secrets").Body(secret), secret) }
		// The name is random, so one that exists comes from an earlier try whose answer was lost.
		if err := create(); !apierrors.IsAlreadyExists(err) {
			return err
		} else if secret.OwnerReferences != nil {
			return nil
		}
		if err := c.remove(ctx, "secrets", secret.Name, nil); err != nil { // no role may read it for its UID
			return err
		}
		return create()
	})
}
