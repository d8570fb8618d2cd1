//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/hibana-go/hibana/internal/cluster/kubernetes/launcher"
	"github.com/hibana-go/hibana/internal/conf"
)

// The labels of Hibana's pods. The first four are Spark's, so that dashboards and policies written for it work.
const (
	appLabel      = "spark-app-selector"
	nameLabel     = "spark-app-name"
	roleLabel     = "spark-role"
	executorLabel = "spark-exec-id"
	partOfLabel   = "app.kubernetes.io/part-of"
	// contextLabel tells apart the executors of a program that opens several Contexts.
	contextLabel = "hibana-app-id"
)

const (
	// stockImage is the name that "make image" gives by default. It works where the archive was loaded into the nodes.
	stockImage    = "localhost/hibana:latest"
	stockUser     = 65532
	leastOverhead = 384 << 20
)

// role is what a pod is for, with the settings that shape it.
type role struct {
	conf.Pod
	name             string
	memory, overhead conf.Setting[int64]
	evictionAdvice   string
}

var (
	driverRole = role{conf.KubeDriver, "driver", conf.DriverMemory, conf.DriverMemoryOverhead,
		"keep drivers on nodes that stay, with " + conf.KubeDriver.NodeSelector.Prefix + "*, or give them a priority class in the pod template"}
	executorRole = role{conf.KubeExecutor, "executor", conf.ExecutorMemory, conf.ExecutorMemoryOverhead,
		"another takes its place; with " + conf.Decommission.Name + ", it has " + conf.KubeGracePeriod.Name + " to hand over its data first"}
)

// blueprint is what a pod is made from, besides the settings.
type blueprint struct {
	role
	app, appName string
	// secret names the Secret with the plan.
	secret string
	// arch is the program's GOARCH, if that is known.
	arch   string
	cores  int
	memory int64
	ports  []corev1.ContainerPort
	// parent is the driver's pod, if the pod is an executor's and there is one.
	parent *corev1.Pod
}

// build returns a pod that lacks only its name and owner, and the folders for its scratch files.
func (b blueprint) build(settings conf.Values) (_ *corev1.Pod, scratch []string, _ error) {
	pod, err := b.template(settings)
	if err != nil {
		return nil, nil, err
	}
	main := &pod.Spec.Containers[0]
	pod.ObjectMeta = metav1.ObjectMeta{
		Labels: merged(pod.Labels, b.Labels.Get(settings),
			map[string]string{appLabel: b.app, nameLabel: slug(b.appName), roleLabel: b.name, partOfLabel: "hibana"}),
		Annotations: merged(pod.Annotations, b.Annotations.Get(settings), map[string]string{defaultContainerKey: main.Name}),
	}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.EnableServiceLinks = cmp.Or(pod.Spec.EnableServiceLinks, new(false))
	pod.Spec.SchedulerName = cmp.Or(conf.KubeScheduler.Get(settings), pod.Spec.SchedulerName)
	pod.Spec.ServiceAccountName = cmp.Or(b.ServiceAccount.Get(settings), pod.Spec.ServiceAccountName)
	main.Command, main.Args = []string{"hibana", "kubernetes", b.name}, nil
	main.TerminationMessagePath, main.TerminationMessagePolicy = launcher.MessageFile, corev1.TerminationMessageFallbackToLogsOnError
	main.Ports = append(main.Ports, slices.DeleteFunc(b.ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == 0 })...)
	b.setImage(pod, settings)

	if err := cmp.Or(b.setNodes(pod, settings), b.setResources(main, settings), b.setEnv(main, settings)); err != nil {
		return nil, nil, err
	}
	if scratch, err = b.setVolumes(pod, settings); err != nil {
		return nil, nil, err
	}
	copyCommand(pod, settings)
	restrict(pod)
	return pod, scratch, nil
}

// template returns the user's pod template, or an empty one, with the program's container first.
func (r role) template(settings conf.Values) (*corev1.Pod, error) {
	pod := new(corev1.Pod)
	if path := r.TemplateFile.Get(settings); path != "" {
		content, err := os.ReadFile(path)
		if err == nil {
			err = yaml.UnmarshalStrict(content, pod)
		}
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", r.TemplateFile.Name, path, err)
		}
	}
	containers := pod.Spec.Containers
	if name := r.TemplateContainer.Get(settings); name != "" {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s: the pod template has no container %q", r.TemplateContainer.Name, name)
		}
		containers[0], containers[i] = containers[i], containers[0]
	} else if len(containers) == 0 {
		pod.Spec.Containers = make([]corev1.Container, 1)
	}
	pod.Spec.Containers[0].Name = cmp.Or(pod.Spec.Containers[0].Name, r.name)
	return pod, nil
}

func (b blueprint) setImage(pod *corev1.Pod, settings conf.Values) {
	main := &pod.Spec.Containers[0]
	main.Image = cmp.Or(b.Image.Get(settings), conf.KubeImage.Get(settings), main.Image)
	if main.Image == "" && b.parent != nil {
		main.Image = mainContainer(b.parent).Image
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, b.parent.Spec.ImagePullSecrets...)
	}
	main.Image = cmp.Or(main.Image, stockImage)
	if conf.KubePullPolicy.IsSet(settings) || main.ImagePullPolicy == "" {
		main.ImagePullPolicy = corev1.PullPolicy(conf.KubePullPolicy.Get(settings))
	}
	for _, name := range conf.KubePullSecrets.Get(settings) {
		if secret := (corev1.LocalObjectReference{Name: name}); !slices.Contains(pod.Spec.ImagePullSecrets, secret) {
			pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, secret)
		}
	}
}

// copyCommand adds an init container that brings the hibana command, if the settings say that the image lacks it.
func copyCommand(pod *corev1.Pod, settings conf.Values) {
	if image := conf.KubeCommandImage.Get(settings); image != "" {
		main := &pod.Spec.Containers[0]
		main.Command[0] = launcher.CopiedCommand
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{
			Name: "hibana-command", Image: image, ImagePullPolicy: main.ImagePullPolicy, Command: []string{"hibana", "kubernetes", "install"},
			Resources: main.Resources, TerminationMessagePolicy: main.TerminationMessagePolicy,
			VolumeMounts: []corev1.VolumeMount{{Name: homeVolume, MountPath: launcher.HomeDir}},
		})
	}
}

// nodeSelector returns the labels that the user asks of the role's nodes.
func (r role) nodeSelector(template *corev1.Pod, settings conf.Values) map[string]string {
	return merged(map[string]string{corev1.LabelOSStable: "linux"}, template.Spec.NodeSelector, conf.KubeNodeSelector.Get(settings), r.NodeSelector.Get(settings))
}

func (b blueprint) setNodes(pod *corev1.Pod, settings conf.Values) error {
	pod.Spec.NodeSelector = b.nodeSelector(pod, settings)
	if b.arch == "" {
		return nil
	}
	if asked := pod.Spec.NodeSelector[corev1.LabelArchStable]; asked != "" && asked != b.arch {
		return fmt.Errorf("the %s's node selector asks for %s, but the program is built for %s; the driver and the executors run the same file", b.name, asked, b.arch)
	}
	pod.Spec.NodeSelector[corev1.LabelArchStable] = b.arch
	return nil
}

func (b blueprint) setResources(main *corev1.Container, settings conf.Values) error {
	overhead := max(int64(math.Ceil(float64(b.memory>>20)*conf.KubeOverheadFactor.Get(settings)))<<20, leastOverhead)
	memory := corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(b.memory+cmp.Or(b.overhead.Get(settings), overhead), resource.BinarySI)}
	requests, limits := merged(main.Resources.Requests, memory), merged(main.Resources.Limits, memory)
	main.Resources.Requests, main.Resources.Limits = requests, limits

	setCPU := func(list corev1.ResourceList, setting conf.Setting[string]) (err error) {
		if setting.IsSet(settings) {
			if list[corev1.ResourceCPU], err = resource.ParseQuantity(setting.Get(settings)); err != nil {
				return fmt.Errorf("setting %s=%q: want a quantity of CPU such as 2, 0.5 or 500m", setting.Name, setting.Get(settings))
			}
		}
		return nil
	}
	if err := cmp.Or(setCPU(requests, b.RequestCores), setCPU(limits, b.LimitCores)); err != nil {
		return err
	}
	if _, ok := requests[corev1.ResourceCPU]; !ok {
		requests[corev1.ResourceCPU] = resource.MustParse(strconv.Itoa(b.cores))
		if limit, ok := limits[corev1.ResourceCPU]; ok && limit.Cmp(requests[corev1.ResourceCPU]) < 0 {
			requests[corev1.ResourceCPU] = limit
		}
	}
	return nil
}

func (b blueprint) setEnv(main *corev1.Container, settings conf.Values) error {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	main.Env = append(main.Env, field(launcher.PodIPEnv, "status.podIP"), field(launcher.PodNameEnv, "metadata.name"))
	references := b.SecretKeys.Get(settings)
	for _, name := range slices.Sorted(maps.Keys(references)) {
		secret, key, ok := strings.Cut(references[name], ":")
		if !ok {
			return fmt.Errorf("setting %s%s: want SECRET:KEY", b.SecretKeys.Prefix, name)
		}
		source := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key}
		main.Env = append(main.Env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: source}})
	}
	return nil
}

// restrict makes a pod pass the restricted Pod Security level, except where its template says otherwise.
func restrict(pod *corev1.Pod) {
	shared := cmp.Or(pod.Spec.SecurityContext, new(corev1.PodSecurityContext))
	pod.Spec.SecurityContext = shared
	shared.SeccompProfile = cmp.Or(shared.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	// A new disk belongs to root. No id is set otherwise, since some clusters assign their own.
	if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
		shared.FSGroup = cmp.Or(shared.FSGroup, new(int64(stockUser)))
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			own := cmp.Or(containers[i].SecurityContext, new(corev1.SecurityContext))
			containers[i].SecurityContext = own
			if user := cmp.Or(own.RunAsUser, shared.RunAsUser); user != nil && *user == 0 || own.Privileged != nil && *own.Privileged {
				continue
			}
			own.RunAsNonRoot = cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, new(true))
			own.AllowPrivilegeEscalation = cmp.Or(own.AllowPrivilegeEscalation, new(false))
			own.Capabilities = cmp.Or(own.Capabilities, &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}})
		}
	}
}

// planSecret returns the Secret that a blueprint's pods mount. owner may be nil.
func (b blueprint) planSecret(plan launcher.Plan, owner *corev1.Pod) *corev1.Secret {
	encoded, _ := json.Marshal(plan) // strings, bytes and numbers cannot fail
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: b.secret, Labels: map[string]string{appLabel: b.app, partOfLabel: "hibana"}},
		Immutable:  new(true), Data: map[string][]byte{launcher.PlanKey: encoded},
	}
	if owner != nil {
		secret.OwnerReferences = ownedBy("Pod", owner.ObjectMeta)
	}
	return secret
}

// ownedBy names a controller, so that "kubectl drain" evicts the pods without being forced to.
func ownedBy(kind string, owner metav1.ObjectMeta) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: kind, Name: owner.Name, UID: owner.UID, Controller: new(true)}}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns an application's name into the start of a pod's, short enough for the rest to fit a host name.
func slug(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 40)], "-"), "hibana")
}

// merged returns a new map. Later layers win.
func merged[M ~map[K]V, K comparable, V any](layers ...M) M {
	all := M{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
