//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
	"github.com/hibana-go/hibana/internal/conf"
)

// stockAccount is the service account that deploy/kubernetes makes.
const stockAccount = "hibana"

// submitter is a [cluster.Submitter]. Its ids are NAMESPACE:POD, as Spark's are.
type submitter struct{ *client }

// NewSubmitter does no I/O beyond reading the kubeconfig.
func NewSubmitter(settings conf.Values, log *slog.Logger) (cluster.Submitter, error) {
	c, err := newClient(settings, func(warning string) { log.Warn(warning) })
	if err != nil {
		return nil, err
	}
	return submitter{c}, nil
}

func (s submitter) Close() error { return nil }

// Platform goes by the node selectors, or else by most of the nodes that fit them. Few users may list nodes, and for
// the others it takes the API server's own platform.
func (s submitter) Platform(ctx context.Context) (string, error) {
	var selector map[string]string
	for _, r := range []role{driverRole, executorRole} {
		template, err := r.template(s.settings)
		if err != nil {
			return "", err
		}
		selector = r.nodeSelector(template, s.settings)
		if arch := selector[corev1.LabelArchStable]; arch != "" {
			return "linux/" + arch, nil
		}
	}
	var nodes corev1.NodeList
	request := s.api.Get().Resource("nodes").Param("labelSelector", labelList(selector)).Param("limit", "100")
	if err := s.do(ctx, request, &nodes); err == nil && len(nodes.Items) > 0 {
		counts := map[string]int{}
		for _, node := range nodes.Items {
			counts[node.Status.NodeInfo.Architecture]++
		}
		return "linux/" + slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] }), nil
	}
	var server version.Info
	err := s.retry(ctx, "reach the API server", func() error {
		answer, err := s.api.Get().AbsPath("/version").Timeout(requestTimeout).DoRaw(ctx)
		s.note(err)
		if err != nil {
			return err
		}
		return json.Unmarshal(answer, &server)
	})
	return server.Platform, err
}

// Submit returns once the pod has the program. If that fails, it deletes the pod.
func (s submitter) Submit(ctx context.Context, sub cluster.Submission) (string, error) {
	if conf.Supervise.Get(sub.Settings) {
		return "", errors.New("--supervise is for a standalone cluster; on Kubernetes, run the driver as a Job, as deploy/kubernetes/cronjob.yaml does")
	}
	program, imagePath := sub.Binary, ""
	if sub.InImage {
		program, imagePath = "", sub.Binary
	}
	bundle, err := launcher.OpenBundle(program, sub.Files)
	if err != nil {
		return "", err
	}
	defer bundle.Close()

	name := slug(conf.AppName.Get(sub.Settings)) + "-" + strings.ToLower(rand.Text()[:8])
	b := driverBlueprint(name, sub)
	pod, scratch, err := b.build(sub.Settings)
	if err != nil {
		return "", err
	}
	pod.Name = cmp.Or(conf.KubeDriverPod.Get(sub.Settings), name+"-driver")
	plan, err := s.driverPlan(sub, b)
	if err != nil {
		return "", err
	}
	plan.Files, plan.ImagePath, plan.Scratch = bundle.Files, imagePath, scratch

	if pod, err = s.createDriver(ctx, pod); err != nil {
		return "", err
	}
	err = s.createSecret(ctx, b.planSecret(plan, pod))
	if err == nil && len(bundle.Files) > 0 {
		err = s.upload(ctx, pod, bundle)
	}
	if err != nil {
		return "", errors.Join(err, s.abandon(context.WithoutCancel(ctx), pod))
	}
	return s.namespace + ":" + pod.Name, nil
}

func driverBlueprint(name string, sub cluster.Submission) blueprint {
	_, arch, _ := strings.Cut(sub.Platform, "/")
	return blueprint{
		role: driverRole, app: name, appName: conf.AppName.Get(sub.Settings), secret: name + "-driver", arch: arch,
		cores: conf.DriverCores.Get(sub.Settings), memory: conf.DriverMemory.Get(sub.Settings),
		ports: []corev1.ContainerPort{
			{Name: "driver-rpc-port", ContainerPort: int32(cmp.Or(conf.DriverPort.Get(sub.Settings), kubernetes.DriverPodPort))},
			{Name: "blockmanager", ContainerPort: int32(cmp.Or(conf.DriverBlockManagerPort.Get(sub.Settings), conf.BlockManagerPort.Get(sub.Settings)))},
		},
	}
}

// driverPlan also checks the executors' settings, so that a mistake in them is found before anything is created.
func (s submitter) driverPlan(sub cluster.Submission, driver blueprint) (plan launcher.Plan, err error) {
	if _, _, err := (blueprint{role: executorRole, arch: driver.arch}).build(sub.Settings); err != nil {
		return plan, err
	}
	if path := executorRole.TemplateFile.Get(sub.Settings); path != "" {
		if plan.ExecutorTemplate, err = os.ReadFile(path); err != nil {
			return plan, err
		}
	}
	// The driver reaches the API server as its own pod, not as this machine does.
	plan.Settings = sub.Settings.Given()
	plan.Settings[conf.Master.Name], plan.Settings[conf.KubeNamespace.Name] = "k8s", s.namespace
	delete(plan.Settings, conf.KubeContext.Name)
	delete(plan.Settings, conf.DriverBindAddress.Name)

	plan.Env = []string{fmt.Sprint("GOMEMLIMIT=", driver.memory)}
	for name, value := range conf.KubeDriverEnv.Get(sub.Settings) {
		plan.Env = append(plan.Env, name+"="+value)
	}
	for _, arg := range sub.Args {
		plan.Args = append(plan.Args, []byte(arg))
	}
	return plan, nil
}

func (s submitter) createDriver(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	created := new(corev1.Pod)
	create := func() error { return s.do(ctx, s.request(http.MethodPost, "pods").Body(pod), created) }
	guessesAccount := pod.Spec.ServiceAccountName == ""
	if guessesAccount {
		pod.Spec.ServiceAccountName = stockAccount
	}
	return created, s.retry(ctx, "create the driver's pod", func() error {
		err := create()
		if guessesAccount && lacksAccount(err) {
			pod.Spec.ServiceAccountName = ""
			err = create()
		}
		if apierrors.IsAlreadyExists(err) { // an earlier try may have succeeded although its answer was lost
			if err := s.do(ctx, s.request(http.MethodGet, "pods").Name(pod.Name), created); err != nil || created.Labels[appLabel] == pod.Labels[appLabel] {
				return err
			}
		}
		return err
	})
}

// abandon deletes a driver's pod that will never get its program.
func (s submitter) abandon(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, cleanupTime)
	defer cancel()
	return s.retry(ctx, "delete the pod "+pod.Name, func() error { return s.remove(ctx, "pods", pod.Name, nil) })
}

// find returns the pod that an id names, and turns the client to its namespace.
func (s submitter) find(ctx context.Context, id string) (*corev1.Pod, error) {
	namespace, name, ok := strings.Cut(id, ":")
	if !ok {
		namespace, name = s.namespace, id
	}
	if namespace == "" || name == "" || strings.ContainsAny(id, "/%") {
		return nil, fmt.Errorf("want NAMESPACE:POD or POD, not %q", id)
	}
	if namespace != s.namespace { // a watch that is ending may still read it
		s.namespace = namespace
	}
	pod, err := s.getPod(ctx, name)
	if err == nil && pod.Labels[partOfLabel] != "hibana" {
		return nil, fmt.Errorf("the pod %s is not Hibana's: it lacks the label %s=hibana", name, partOfLabel)
	}
	return pod, err
}

func roleOf(pod *corev1.Pod) role {
	if pod.Labels[roleLabel] == executorRole.name {
		return executorRole
	}
	return driverRole
}

// Kill deletes the pod, and so all that it owns.
func (s submitter) Kill(ctx context.Context, id string) error {
	pod, err := s.find(ctx, id)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", cluster.ErrEnded, err)
	} else if err != nil {
		return err
	}
	return s.retry(ctx, "delete the pod "+pod.Name, func() error { return s.remove(ctx, "pods", pod.Name, nil) })
}

func (s submitter) Status(ctx context.Context, id string) ([]cluster.Field, error) {
	pod, err := s.find(ctx, id)
	if err != nil {
		return nil, err
	}
	var fields []cluster.Field
	add := func(label, value string) {
		if value != "" {
			fields = append(fields, cluster.Field{Label: label, Value: value})
		}
	}
	add("id", s.namespace+":"+pod.Name)
	add("name", pod.Labels[nameLabel])
	add("state", phaseOf(pod))
	add("node", pod.Spec.NodeName)
	add("submitted", pod.CreationTimestamp.Format(time.RFC3339))
	if exit := mainState(pod).Terminated; exit != nil {
		add("ended", exit.FinishedAt.Format(time.RFC3339))
		add("exit status", fmt.Sprint(exit.ExitCode))
	}
	if hasEnded(pod) {
		add("cause", roleOf(pod).endingOf(pod, false).cause)
	} else if o := roleOf(pod).obstacleOf(pod); o != nil {
		add("cause", o.text)
	}
	executors, err := s.listPods(ctx, metav1.ListOptions{LabelSelector: roleLabel + "=" + executorRole.name})
	if err != nil {
		return nil, s.explain("list the executors' pods", err)
	}
	for _, e := range executors.Items {
		if metav1.IsControlledBy(&e, pod) {
			add("executor "+e.Labels[executorLabel], strings.TrimSpace(fmt.Sprint(phaseOf(&e), " ", e.Name, " ", e.Spec.NodeName)))
		}
	}
	return fields, nil
}

func phaseOf(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "Terminating"
	}
	return string(pod.Status.Phase)
}
