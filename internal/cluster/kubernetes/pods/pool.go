//go:build !nocloud || kubernetes

package pods

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/kubernetes"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

// pool knows an application's executors. It hears what the driver wants and what the pods do, tells the driver, and says
// which pods to create and delete. It sends no request itself, and is safe for concurrent use.
type pool struct {
	// prefix starts the pods' names.
	prefix   string
	cores    int
	settings conf.Values
	report   func(kubernetes.Report)
	warn     func(kind, warning string)

	mu     sync.Mutex
	wanted int
	lastID int
	// executors is in the order of their ids. One stays until its pod is gone.
	executors []*executor
	backoff   cluster.Backoff
	hasFailed bool
}

type executor struct {
	id   task.ExecutorID
	name string
	// created is zero until the pod is known to exist. A request that seemed to fail may still have created it.
	created time.Time
	// pod is nil until a list or a watch has shown it.
	pod *corev1.Pod
	// stuck is when a lasting obstacle was first seen.
	stuck time.Time
	// started and exited say what the driver has been told.
	started, exited bool
	// released is set when the pod is to be deleted, and deleted once that has been asked for.
	released, deleted bool
	// leaving is the driver's word. A kubelet whose machine is shutting down sends SIGTERM and deletes no pod.
	leaving bool
}

// counts reports whether the executor fills a place. One that is leaving or being evicted does not, so that its
// replacement starts while it hands over its data.
func (e *executor) counts() bool {
	return !e.exited && !e.released && !e.leaving && (e.pod == nil || e.pod.DeletionTimestamp == nil)
}

func (e *executor) isPending() bool { return e.counts() && !e.started }

func (p *pool) count(test func(*executor) bool) (n int) {
	for _, e := range p.executors {
		if test(e) {
			n++
		}
	}
	return n
}

func (p *pool) find(name string) *executor {
	if i := slices.IndexFunc(p.executors, func(e *executor) bool { return e.name == name }); i >= 0 {
		return p.executors[i]
	}
	return nil
}

func (p *pool) podName(id task.ExecutorID) string { return p.prefix + "-exec-" + string(id) }

// obey carries out an order of the driver. When the demand falls, the pods that have not started yet are given up.
func (p *pool) obey(order kubernetes.Order) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.find(p.podName(order.Release)); e != nil && !e.exited {
		e.released = true
	}
	if e := p.find(p.podName(order.Replace)); e != nil {
		e.leaving = true
	}
	if order.Executors != nil {
		p.wanted = *order.Executors
	}
	surplus := p.count((*executor).counts) - p.wanted
	for _, e := range slices.Backward(p.executors) {
		// A pod that has a node may have joined the driver before its status says so.
		if surplus > 0 && e.isPending() && (e.created.IsZero() || e.pod != nil && (e.pod.Spec.NodeName == "" || !e.stuck.IsZero())) {
			e.released = true
			surplus--
		}
	}
}

// releaseAll gives up every executor whose pod is not to be kept.
func (p *pool) releaseAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wanted = 0
	for _, e := range p.executors {
		e.released = e.released || !e.started || conf.KubeDeleteOnTermination.Get(p.settings)
	}
}

// toCreate returns the executor whose pod is to be created next, if any. It is the same until [pool.created] is called.
func (p *pool) toCreate() (_ task.ExecutorID, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hasFailed {
		return "", false
	}
	for _, e := range p.executors {
		if e.counts() && e.created.IsZero() {
			return e.id, true
		}
	}
	mostPending := cmp.Or(conf.KubeMaxPending.Get(p.settings), math.MaxInt)
	if p.count((*executor).counts) >= p.wanted || p.count((*executor).isPending) >= mostPending || !p.backoff.Ready() {
		return "", false
	}
	p.lastID++
	id := task.ExecutorID(strconv.Itoa(p.lastID))
	p.executors = append(p.executors, &executor{id: id, name: p.podName(id)})
	return id, true
}

func (p *pool) created(id task.ExecutorID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.find(p.podName(id)); e != nil && e.created.IsZero() {
		e.created = time.Now()
	}
}

// toDelete returns the names of the pods to delete, until [pool.deleted] is called for them.
func (p *pool) toDelete() (names []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.executors {
		// A pod that is being evicted keeps its whole grace period.
		if e.released && !e.deleted && (e.pod == nil || e.pod.DeletionTimestamp == nil) {
			names = append(names, e.name)
		}
	}
	return names
}

func (p *pool) deleted(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.find(name); e != nil {
		e.deleted = true
		if e.created.IsZero() {
			p.forget(e)
		}
	}
}

func (p *pool) forget(gone *executor) {
	p.executors = slices.DeleteFunc(p.executors, func(e *executor) bool { return e == gone })
}

func (p *pool) listed(pods []corev1.Pod, asked time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	present := map[string]bool{}
	for i := range pods {
		present[pods[i].Name] = true
		p.update(&pods[i], false)
	}
	for _, e := range slices.Clone(p.executors) {
		if !present[e.name] && !e.created.IsZero() && e.created.Before(asked) {
			p.exit(e, ending{cause: "its pod was deleted", blameless: true})
			p.forget(e)
		}
	}
}

func (p *pool) changed(pod *corev1.Pod, gone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.update(pod, gone)
}

func (p *pool) update(pod *corev1.Pod, gone bool) {
	e := p.find(pod.Name)
	if e == nil { // a request that was given up on created it after all
		e = &executor{id: task.ExecutorID(pod.Labels[executorLabel]), name: pod.Name, released: true, exited: true}
		p.executors = append(p.executors, e)
	}
	e.pod, e.created = pod, cmp.Or(e.created, time.Now())
	ended := gone || hasEnded(pod)
	// The driver counts a failure to start only for an executor that it was told of.
	if !e.started && !e.exited && (hasStarted(pod) || ended && !gone) {
		e.started = true
		p.report(kubernetes.Report{Started: &cluster.Started{Executor: e.id, Host: pod.Status.PodIP, Cores: p.cores}})
	}
	if ended {
		p.exit(e, executorRole.endingOf(pod, gone))
	}
	if gone {
		p.forget(e)
	}
}

func (p *pool) exit(e *executor, end ending) {
	if e.exited {
		return
	}
	e.exited = true
	if e.released {
		end = ending{cause: "released", blameless: true}
	} else {
		p.backoff.Fail(e.created, time.Second/2)
		e.released = conf.KubeDeleteOnTermination.Get(p.settings)
		if end.cause != "" {
			p.warn("ended "+e.name, fmt.Sprintf("the pod %s has ended: %s", e.name, end))
		}
	}
	p.report(kubernetes.Report{Exited: &cluster.Exited{Executor: e.id, Reason: end.String(), Blameless: end.blameless}})
}

// pending returns the pods that exist and have not started.
func (p *pool) pending() (pods []*corev1.Pod) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.executors {
		if e.isPending() && e.pod != nil {
			pods = append(pods, e.pod)
		}
	}
	return pods
}

// obstructed warns of what keeps a pod from starting, or fails the application if it is not going to get an executor.
func (p *pool) obstructed(name string, o *obstacle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.find(name); e != nil && e.isPending() {
		p.judge(o, &e.stuck)
	}
}

// refused is [pool.obstructed] for a pod that could not be created. stuck is the caller's to keep between tries.
func (p *pool) refused(o *obstacle, stuck *time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.judge(o, stuck)
}

func (p *pool) judge(o *obstacle, stuck *time.Time) {
	running := p.count(func(e *executor) bool { return e.started && !e.exited })
	if err := o.verdict(stuck, p.settings); err == nil || running > 0 {
		p.warn(o.kind, o.text)
	} else if !p.hasFailed {
		p.hasFailed = true
		p.report(kubernetes.Report{Failure: err.Error()})
	}
}

// verdict returns an error once it is no use to wait. stuck holds the time at which the wait began.
func (o *obstacle) verdict(stuck *time.Time, settings conf.Values) error {
	if o.severity == passing {
		return nil
	}
	*stuck = cmp.Or(*stuck, time.Now())
	timeout := conf.KubeStartTimeout.Get(settings)
	switch {
	case o.severity == hopeless:
		return errors.New(o.text)
	case time.Since(*stuck) >= timeout:
		return fmt.Errorf("gave up after %v (%s): %s", timeout, conf.KubeStartTimeout.Name, o.text)
	}
	return nil
}
