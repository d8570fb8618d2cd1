//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hibana-go/hibana/internal/conf"
)

// This file turns what Kubernetes says into a cause and what to change.

func isOverQuota(err error) bool {
	return apierrors.IsForbidden(err) && containsAny(err.Error(), "exceeded quota", "status unknown for quota")
}

func lacksAccount(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "error looking up service account")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// explain words the failure of a request. what says what it was to do.
func (c *client) explain(what string, err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	var advice string
	switch text := err.Error(); {
	case isOverQuota(err):
		advice = "the namespace's ResourceQuota is used up; raise it, or ask for fewer or smaller pods"
	case lacksAccount(err):
		advice = "apply deploy/kubernetes to the namespace, or set " + conf.KubeDriver.ServiceAccount.Name
	case apierrors.IsForbidden(err) && strings.Contains(text, "must specify"):
		advice = fmt.Sprintf("set %s and %s, or the resources in a pod template", conf.KubeDriver.LimitCores.Name, conf.KubeExecutor.LimitCores.Name)
	case apierrors.IsForbidden(err) && strings.Contains(text, "violates PodSecurity"):
		advice = "Hibana's own pods pass the restricted level, so change the pod template or the volumes"
	case apierrors.IsForbidden(err) && strings.Contains(text, `User "system:serviceaccount:`):
		advice = fmt.Sprintf("bind that service account to a Role of deploy/kubernetes/rbac.yaml (hibana-driver for a driver), or choose another with %s", conf.KubeDriver.ServiceAccount.Name)
	case apierrors.IsForbidden(err) && strings.Contains(text, `User "`):
		advice = fmt.Sprintf("bind that user to the Role hibana-submitter of deploy/kubernetes/rbac.yaml, or check %s and %s", conf.KubeNamespace.Name, conf.KubeContext.Name)
	case apierrors.IsUnauthorized(err) || untrusted:
		advice = fmt.Sprintf("the kubeconfig needs a context for %s with valid credentials; see %s", c.config.Host, conf.KubeContext.Name)
	case apierrors.IsNotFound(err):
		advice = fmt.Sprintf("the namespace is %s (%s)", c.namespace, conf.KubeNamespace.Name)
	case apierrors.IsTooManyRequests(err):
		advice = "the API server is throttling requests"
	default:
		return fmt.Errorf("cannot %s: %w", what, err)
	}
	return fmt.Errorf("cannot %s: %w; %s", what, err, advice)
}

// severity says whether waiting helps a pod that has not started.
type severity int

const (
	// passing obstacles, such as a full cluster, are waited out.
	passing severity = iota
	// lasting ones, such as an image that cannot be pulled, get hibana.kubernetes.startTimeout.
	lasting
	hopeless
)

// obstacle is why a pod has not started. kind is the same for all that have one cause.
type obstacle struct {
	kind, text string
	severity   severity
}

// obstacleOf returns nil if the pod's status shows none.
func (r role) obstacleOf(pod *corev1.Pod) *obstacle {
	found := func(kind string, s severity, reason, message, advice string) *obstacle {
		return &obstacle{kind, fmt.Sprintf("the pod %s cannot start (%s): %s; %s", pod.Name, reason, strings.TrimSuffix(message, "."), advice), s}
	}
	if c := condition(pod, corev1.PodScheduled); c != nil && c.Reason == corev1.PodReasonUnschedulable {
		requests := mainContainer(pod).Resources.Requests
		return found("room", passing, c.Reason, c.Message, fmt.Sprintf(
			"it waits for a node with the labels %v, %s CPU and %s of memory: add one, or change %s, %s or %s*",
			labelList(pod.Spec.NodeSelector), requests.Cpu(), requests.Memory(), r.RequestCores.Name, r.memory.Name, conf.KubeNodeSelector.Prefix))
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting == nil {
			continue
		}
		imageAdvice := fmt.Sprintf(`check %s and %s; "make image" builds the stock image`, conf.KubeImage.Name, conf.KubePullSecrets.Name)
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable":
			return found("image", lasting, waiting.Reason, waiting.Message, imageAdvice)
		case "InvalidImageName", "ErrImageNeverPull":
			return found("image", hopeless, waiting.Reason, waiting.Message, imageAdvice)
		case "CreateContainerConfigError", "CreateContainerError":
			if strings.Contains(waiting.Message, "runAsNonRoot") {
				return found("user", hopeless, waiting.Reason, waiting.Message, "give the image a numeric USER other than 0, or set runAsUser in "+r.TemplateFile.Name)
			}
			return found("config", lasting, waiting.Reason, waiting.Message, fmt.Sprintf("check %s* and the pod template", r.SecretKeys.Prefix))
		}
	}
	return nil
}

// eventInterval is how long a pod may be starting before its events are read, and how often they are read again.
const eventInterval = 5 * time.Second

// obstacleInEvents finds the troubles with volumes and networks, which a pod's status does not show.
func (c *client) obstacleInEvents(ctx context.Context, r role, pod *corev1.Pod) *obstacle {
	var events corev1.EventList
	if err := c.do(ctx, c.request(http.MethodGet, "events").Param("fieldSelector", "involvedObject.uid="+string(pod.UID)), &events); err != nil {
		return nil // a role need not allow reading events
	}
	return r.obstacleAmong(events.Items, pod)
}

func (r role) obstacleAmong(events []corev1.Event, pod *corev1.Pod) *obstacle {
	var last corev1.Event
	for _, e := range events {
		if e.Reason == "Pulling" || e.Reason == "Pulled" { // the volumes and the network are ready
			return nil
		}
		// The plan's Secret is created just after the pod, which may try it too soon. A busy kubelet waits only a second
		// for its cache of Secrets or ConfigMaps, and then tries again.
		isRoutine := containsAny(e.Message, `"`+planVolume+`"`, "cache: timed out waiting")
		isTrouble := containsAny(e.Reason, "Mount", "Volume", "SandBox") && e.Type == corev1.EventTypeWarning && !isRoutine
		if isTrouble && !e.LastTimestamp.Before(&last.LastTimestamp) {
			last = e
		}
	}
	if last.Reason == "" {
		return nil
	}
	o := &obstacle{kind: last.Reason, text: fmt.Sprintf("the pod %s cannot start (%s): %s", pod.Name, last.Reason, last.Message)}
	if last.Reason == "FailedMount" && strings.HasSuffix(last.Message, "not found") {
		o.severity, o.text = lasting, fmt.Sprintf("%s; create it, or check %s* and the pod template", o.text, r.Secrets.Prefix)
	}
	return o
}

// ending is how a pod's program ended.
type ending struct {
	// status is the exit status, if the program has one.
	status int
	// cause is empty if the program exited by itself.
	cause string
	// blameless is set when the cluster or a person ended it.
	blameless bool
	// lastWords is the last line that a failed program printed.
	lastWords string
}

func (e ending) String() string {
	if e.cause == "" && e.lastWords != "" {
		return fmt.Sprintf("exit status %d: %s", e.status, e.lastWords)
	}
	return cmp.Or(e.cause, fmt.Sprint("exit status ", e.status))
}

// endingOf describes a pod that has ended or is gone.
func (r role) endingOf(pod *corev1.Pod, gone bool) ending {
	exit := mainState(pod).Terminated
	var e ending
	if exit != nil {
		e.status, e.lastWords = int(exit.ExitCode), lastWords(exit.Message)
	}
	disruption := condition(pod, corev1.DisruptionTarget)
	switch {
	case exit != nil && exit.Reason == "OOMKilled" && e.status != 0:
		e.cause = "OOMKilled: " + r.memoryAdvice(pod)
	case pod.Status.Reason == "Evicted" && containsAny(pod.Status.Message, "exceeds", "exceeded"):
		e.cause = fmt.Sprintf("Evicted: %s; give it more room for scratch files with %s*", strings.TrimRight(pod.Status.Message, ". "), r.Volumes.Prefix)
	case pod.Status.Reason != "":
		e.blameless = true
		e.cause = fmt.Sprintf("%s from the node %s: %s; %s", pod.Status.Reason, pod.Spec.NodeName, strings.TrimRight(pod.Status.Message, ". "), r.evictionAdvice)
	case disruption != nil && disruption.Status == corev1.ConditionTrue:
		e.blameless = true
		e.cause = fmt.Sprintf("evicted from the node %s (%s); %s", pod.Spec.NodeName, disruption.Reason, r.evictionAdvice)
	case gone || pod.DeletionTimestamp != nil:
		e.blameless, e.cause = true, "its pod was deleted"
	case exit == nil:
		e.cause = "its pod failed before the program started" + failedInit(pod)
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		e.cause = fmt.Sprintf("%s: %s; the image needs the hibana command on its PATH, or set %s", exit.Reason, e.lastWords, conf.KubeCommandImage.Name)
	case e.status == killedStatus: // a runtime does not always learn in time that the kernel did it
		e.cause = "killed, most likely OOMKilled: " + r.memoryAdvice(pod)
	}
	return e
}

const killedStatus = 128 + 9

func (r role) memoryAdvice(pod *corev1.Pod) string {
	return fmt.Sprintf("the pod's memory limit is %s; raise %s, or %s if your functions hold much", mainContainer(pod).Resources.Limits.Memory(), r.memory.Name, r.overhead.Name)
}

func failedInit(pod *corev1.Pod) string {
	for _, status := range pod.Status.InitContainerStatuses {
		if exit := status.State.Terminated; exit != nil && exit.ExitCode != 0 {
			return fmt.Sprintf(": the init container %s exited with status %d: %s", status.Name, exit.ExitCode, lastWords(exit.Message))
		}
	}
	return ""
}

// lastWords picks from the end of a log the line that says most: a panic's first, or else the last.
func lastWords(log string) (last string) {
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return line
		}
		last = cmp.Or(line, last)
	}
	return last
}
