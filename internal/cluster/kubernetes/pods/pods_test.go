//go:build !nocloud || kubernetes

package pods

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/conf"
)

// These tests cover what is hard to bring about on the real cluster of package kubernetes' tests.

func settingsOf(pairs ...string) conf.Values {
	given := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		given[name] = value
	}
	return clustertest.Must(conf.Parse(given))
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	clustertest.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAServerGetsOnlyItsOwnCredentials(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", fileWith(t, `{"current-context": "a",
		"clusters": [{"name": "a", "cluster": {"server": "https://a.invalid"}}, {"name": "b", "cluster": {"server": "https://b.invalid/"}}],
		"users": [{"name": "a", "user": {"token": "for-a"}}, {"name": "b", "user": {"token": "for-b"}}],
		"contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}, {"name": "b", "context": {"cluster": "b", "user": "b", "namespace": "jobs"}}]}`))
	for given, want := range map[string]string{
		"spark.master=k8s": "https://a.invalid for-a default",
		"spark.master=k8s spark.kubernetes.context=b":               "https://b.invalid/ for-b jobs",
		"spark.master=k8s://b.invalid:443":                          "https://b.invalid:443 for-b jobs",
		"spark.master=k8s://b.invalid spark.kubernetes.namespace=c": "https://b.invalid for-b c",
		"spark.master=k8s://c.invalid":                              "https://c.invalid  default",
		"spark.master=k8s://c.invalid spark.kubernetes.context=b":   "https://c.invalid for-b jobs",
	} {
		config, namespace, err := findCluster(settingsOf(strings.Fields(given)...))
		clustertest.Check(t, err)
		if got := config.Host + " " + config.BearerToken + " " + namespace; got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestMistakesInAPodsSettingsAreNamed(t *testing.T) {
	const executor = "spark.kubernetes.executor."
	for setting, want := range map[string]string{
		"request.cores=lots":                                         `request.cores="lots": want a quantity`,
		"secretKeyRef.A=database":                                    "want SECRET:KEY",
		"volumes.emptyDir=1":                                         "want TYPE.NAME",
		"volumes.disk.a.mount.path=/a":                               "the type must be",
		"volumes.emptyDir.a.options.size=1":                          "has no options.size",
		"volumes.emptyDir.a.options.medium=":                         "mount.path is missing",
		"volumes.persistentVolumeClaim.a.options.claimName=OnDemand": "needs options.sizeLimit",
		"node.selector.kubernetes.io/arch=arm64":                     "built for amd64",
		"podTemplateContainerName=a":                                 `no container "a"`,
		"podTemplateFile=" + fileWith(t, "spec: {tolerashuns: []}"):  `unknown field "tolerashuns"`,
	} {
		if _, _, err := (blueprint{role: executorRole, arch: "amd64"}).build(settingsOf(executor + setting)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}

func TestAClaimOnDemandIsWritableScratch(t *testing.T) {
	const volume = "spark.kubernetes.executor.volumes.persistentVolumeClaim.spark-local-dir-1."
	pod, scratch, err := blueprint{role: executorRole}.build(settingsOf(volume+"mount.path=/disk", volume+"options.claimName=OnDemand", volume+"options.sizeLimit=5Gi"))
	clustertest.Check(t, err)
	claim := pod.Spec.Volumes[len(pod.Spec.Volumes)-1].Ephemeral.VolumeClaimTemplate.Spec
	if !slices.Equal(scratch, []string{"/disk"}) || claim.Resources.Requests.Storage().String() != "5Gi" || pod.Spec.SecurityContext.FSGroup == nil {
		t.Errorf("got %v in %v", scratch, pod.Spec)
	}
}

func podNamed(name string, status corev1.PodStatus) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{Containers: make([]corev1.Container, 1)}, Status: status}
}

func TestWhoIsToBlameWhenTheKubeletEndsAPod(t *testing.T) {
	for _, c := range []struct {
		reason, message, want string
		blameless             bool
	}{
		{"Evicted", "The node was low on resource: memory. ", "another takes its place", true},
		{"OutOfcpu", "Pod was rejected: Node didn't have enough resource: cpu", "OutOfcpu", true},
		{"Evicted", `Usage of EmptyDir volume "spark-local-dir-1" exceeds the limit "1Gi". `, "spark.kubernetes.executor.volumes", false},
	} {
		end := executorRole.endingOf(podNamed("a", corev1.PodStatus{Phase: corev1.PodFailed, Reason: c.reason, Message: c.message}), false)
		if !strings.Contains(end.cause, c.want) || end.blameless != c.blameless {
			t.Errorf("%s: got %q, blameless: %v", c.message, end.cause, end.blameless)
		}
	}
}

func TestOnlyMountsThatNeedAttentionAreWarnedOf(t *testing.T) {
	for message, want := range map[string]bool{
		`"hibana-plan" : secret "a-driver" not found`:                                               false,
		`"kube-api-access-x" : failed to sync configmap cache: timed out waiting for the condition`: false,
		`"secret-1" : failed to sync secret cache: timed out waiting for the condition`:             false,
		`"secret-1" : secret "database" not found`:                                                  true,
	} {
		event := corev1.Event{Type: corev1.EventTypeWarning, Reason: "FailedMount", Message: "MountVolume.SetUp failed for volume " + message}
		if got := driverRole.obstacleAmong([]corev1.Event{event}, podNamed("a", corev1.PodStatus{})); (got != nil) != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}

// fill creates the pods that a pool asks for, and returns their ids.
func fill(p *pool) (ids string) {
	for id, ok := p.toCreate(); ok; id, ok = p.toCreate() {
		p.created(id)
		ids += string(id)
	}
	return ids
}

func TestAListFindsTheDeletionsThatAWatchMissed(t *testing.T) {
	var exits []string
	p := &pool{prefix: "a", wanted: 2, warn: func(_, _ string) {}, report: func(r kubernetes.Report) { exits = append(exits, fmt.Sprint(*r.Exited)) }}
	before := time.Now().Add(-time.Second)
	fill(p)
	if p.listed(nil, before); exits != nil {
		t.Fatalf("a list that is older than the pods ended %v", exits)
	}
	p.listed([]corev1.Pod{*podNamed("a-exec-2", corev1.PodStatus{})}, time.Now().Add(time.Second))
	if ids := fill(p); ids != "3" || !slices.Equal(exits, []string{"{1 its pod was deleted true}"}) {
		t.Errorf("got the exits %v, and then the pods %q", exits, ids)
	}
}

func TestPendingPodsAreBoundedAndGivenUpWhenTheDemandFalls(t *testing.T) {
	p := &pool{prefix: "a", wanted: 9, settings: settingsOf("spark.kubernetes.allocation.maxPendingPods=3")}
	if ids := fill(p); ids != "123" {
		t.Fatalf("created %q", ids)
	}
	for _, name := range []string{"a-exec-1", "a-exec-2", "a-exec-3", "a-exec-77"} {
		p.changed(podNamed(name, corev1.PodStatus{}), false)
	}
	p.obey(kubernetes.Order{Executors: new(1)})
	if got := p.toDelete(); !slices.Equal(got, []string{"a-exec-2", "a-exec-3", "a-exec-77"}) {
		t.Errorf("deletes %v", got)
	}
}

func TestALogThatIsReadAgainGivesEachLineOnce(t *testing.T) {
	const early, late = "2026-03-01T09:30:00.000000001Z ", "2026-03-01T09:30:00.000000002Z "
	const whole = early + "a\n" + late + "b\n" + late + "b\n" + late + "c\n"
	for cut := range len(whole) {
		var got strings.Builder
		log := &logCopy{stderr: &got}
		for _, connection := range []string{whole[:cut], whole, whole} {
			clustertest.Check(t, log.resume(strings.NewReader(connection)))
		}
		if got.String() != "a\nb\nb\nc\n" {
			t.Errorf("cut after %d bytes: got %q", cut, &got)
		}
	}
}
