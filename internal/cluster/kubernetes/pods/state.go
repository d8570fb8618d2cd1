//go:build !nocloud || kubernetes

package pods

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// defaultContainerKey is the annotation that tells kubectl, and this package, which container runs the program.
const defaultContainerKey = "kubectl.kubernetes.io/default-container"

func mainContainer(pod *corev1.Pod) *corev1.Container {
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == pod.Annotations[defaultContainerKey] })
	return &pod.Spec.Containers[max(i, 0)]
}

func mainState(pod *corev1.Pod) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == mainContainer(pod).Name {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

// hasStarted reports whether the program's container is running or has run.
func hasStarted(pod *corev1.Pod) bool {
	state := mainState(pod)
	return state.Running != nil || state.Terminated != nil
}

// hasEnded does not go by the pod's phase alone, since a sidecar may keep the pod running.
func hasEnded(pod *corev1.Pod) bool {
	return mainState(pod).Terminated != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

func labelList(set map[string]string) string { return labels.Set(set).String() }
