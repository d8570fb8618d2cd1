package master

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

const (
	executorRestartStep = 50 * time.Millisecond
	killedOnRequest     = "stopped on request"
)

type application struct {
	spec   *wire.Application
	status *wire.Status
	link   *link[wire.ApplicationEvent]
	// arrival orders the queue, and is a time in Unix nanoseconds.
	arrival int64
	// attempt is the number of the submission's attempt that started its driver, in cluster mode.
	attempt int32
	// expected is set from a restart of the master until the driver returns or is given up.
	expected bool
	saving

	wanted    int32
	hosts     map[string]int32
	executors map[string]*executor // those that have not ended
	ended     []*wire.Executor     // the others in status, in the order in which they ended
	finished  bool                 // the driver waits for the stream to end
	failure   string               // the error with which the driver finished

	generation, lastExecutor int32
	retries                  retries
}

type executor struct {
	// Worker is empty from the application's return until a worker reports the process, if the record lacks it.
	*wire.Executor
	// unconfirmed is set while only the record says that it runs.
	unconfirmed bool
	started     time.Time
	released    bool
	// leaving is set while it hands over its data, so that its successor can start beside it.
	leaving bool
}

// runsOn notes where the executor is, which an application that has returned does not say.
func (e *executor) runsOn(w *worker, p *process) {
	e.Worker, e.Host, e.Cores, e.unconfirmed = w.Id, w.Host, p.size.cores, false
}

func (a *application) least() size {
	return size{max(a.spec.Executor.GetCores(), 1), a.spec.Executor.GetMemory()}
}

func (a *application) add(e *wire.Executor) {
	a.executors[e.Id] = &executor{Executor: e, started: time.Now()}
	a.status.Executors, a.unsaved = append(a.status.Executors, e), true
}

func (a *application) tell(e *wire.Executor) {
	a.link.send(&wire.ApplicationEvent{Event: &wire.ApplicationEvent_Executor{Executor: proto.CloneOf(e)}})
}

func (m *Master) application(id string) *application {
	return find(m.applications, func(a *application) bool { return a.spec.Id == id })
}

func (m *Master) executorOf(id *wire.ProcessID) (*application, *executor) {
	if a := m.application(id.GetOwner()); a != nil {
		return a, a.executors[id.GetName()]
	}
	return nil, nil
}

func (m *Master) joinApplication(update *wire.ApplicationUpdate, l *link[wire.ApplicationEvent]) (peer[wire.ApplicationUpdate], error) {
	hello := update.GetHello()
	spec := hello.GetApplication()
	a := &application{
		spec: spec, link: l, generation: hello.GetGeneration(), executors: map[string]*executor{},
		status: &wire.Status{Id: spec.GetId(), Name: spec.GetName(), User: spec.GetUser(), State: wire.State_STATE_RUNNING, StartUnixMs: spec.GetStartUnixMs()},
	}
	earlier := m.application(spec.GetId())
	if err := m.admit(a, earlier); err != nil {
		return peer[wire.ApplicationUpdate]{}, refuse(err)
	}
	if earlier == nil {
		m.enqueue(a)
	} else {
		earlier.link.close()
		a.inherit(earlier, hello.Executors)
		*earlier = *a
		a = earlier
	}
	a.saveAtOnce()
	for _, id := range hello.Executors {
		if e := find(a.ended, func(e *wire.Executor) bool { return e.Id == id }); e != nil {
			a.tell(e) // the news of its exit was lost with the old stream
		} else if a.executors[id] == nil {
			a.add(&wire.Executor{Id: id})
		}
	}
	m.log.Info("application attached", "application", spec.Id, "name", spec.Name, "user", spec.User, "executors", len(a.executors))
	m.hearDriver(a, update)

	return peer[wire.ApplicationUpdate]{
		idle: func(u *wire.ApplicationUpdate) bool {
			return u.Wanted == a.wanted && maps.Equal(u.Hosts, a.hosts) && u.Released == nil && u.Leaving == nil && u.Finish == nil &&
				proto.Equal(u.Jobs, a.status.Jobs)
		},
		heard: func(u *wire.ApplicationUpdate) { m.hearDriver(a, u) },
		gone:  func() { m.loseDriver(a, "disconnected") },
	}, nil
}

// enqueue gives an application that the master does not know its place in the queue.
func (m *Master) enqueue(a *application) {
	if s := m.submission(a.spec.Submission); s != nil && s.attempt() != nil {
		a.attempt = s.attempt().Number
	}
	a.arrival = time.Now().UnixNano()
	if a.generation > 0 { // it came to an earlier master, which left no record of it
		a.arrival = time.UnixMilli(a.spec.StartUnixMs).UnixNano()
	} else if n := len(m.applications); n > 0 { // the clock may have been set back
		a.arrival = max(a.arrival, m.applications[n-1].arrival+1)
	}
	m.applications = append(m.applications, a)
	slices.SortStableFunc(m.applications, byArrival)
}

func byArrival(a, b *application) int { return cmp.Compare(a.arrival, b.arrival) }

// inherit gives an application that has returned its place in the queue, and what is known of its executors.
// Those that its driver does not list as running have ended, or will now be stopped.
func (a *application) inherit(earlier *application, running []string) {
	a.arrival, a.attempt, a.ended, a.status.Executors = earlier.arrival, earlier.attempt, earlier.ended, earlier.status.Executors
	for id, e := range earlier.executors {
		if slices.Contains(running, id) {
			a.executors[id] = &executor{Executor: e.Executor, unconfirmed: e.unconfirmed, started: e.started}
		} else {
			e.Exit = unheardExit()
			a.noteEnded(e.Executor)
		}
	}
}

func (m *Master) admit(a, earlier *application) error {
	spec := a.spec
	switch {
	case !wire.ValidID(spec.GetId()) || strings.HasPrefix(spec.Id, wire.SubmissionPrefix):
		return fmt.Errorf("%q cannot be an application's id", spec.GetId())
	case earlier != nil && earlier.generation >= a.generation:
		return fmt.Errorf("there is already an application %s", spec.Id)
	case earlier != nil && earlier.status.State == wire.State_STATE_KILLED:
		return fmt.Errorf("application %s was killed", spec.Id)
	}
	if err := errors.Join(a.least().resources().Check(), m.checkSpec(spec, spec.Program)); err != nil {
		return err
	}
	if a.generation > 0 || m.hasNoWorkers() {
		return nil
	}
	return m.checkExecutorFits(spec.Program.Platform, a.least())
}

// checkSpec checks what applications and submissions have in common.
func (m *Master) checkSpec(spec proto.Message, program *wire.Program) error {
	if size := proto.Size(spec); size > wire.MaxSpec {
		return fmt.Errorf("the arguments and settings take %d bytes, and the limit is %d", size, wire.MaxSpec)
	}
	return m.checkFile(program.GetName(), program.GetBlob())
}

func (m *Master) checkFile(name, hash string) error {
	if err := wire.CheckFileName(name); err != nil {
		return err
	}
	if _, err := m.blobs.Use(hash); err != nil {
		return fmt.Errorf("%s was not uploaded: %w", name, err)
	}
	return nil
}

func (m *Master) hearDriver(a *application, update *wire.ApplicationUpdate) {
	a.wanted, a.hosts = update.Wanted, update.Hosts
	if !proto.Equal(update.Jobs, a.status.Jobs) {
		a.status.Jobs, a.unsaved = update.Jobs, true
	}
	for _, id := range update.Released {
		if e := a.executors[id]; e != nil {
			e.released = true
		}
	}
	for _, id := range update.Leaving {
		if e := a.executors[id]; e != nil {
			e.leaving = true
		}
	}
	if update.Finish != nil {
		a.finished, a.failure = true, update.Finish.Error
		state := wire.State_STATE_FINISHED
		if update.Finish.Killed {
			state = wire.State_STATE_KILLED
		} else if update.Finish.Error != "" {
			state = wire.State_STATE_FAILED
		}
		m.endApplication(a, state, update.Finish.Error)
	}
}

func (m *Master) loseDriver(a *application, how string) {
	a.link.close()
	a.link = nil
	m.endApplication(a, wire.State_STATE_FAILED, "the driver "+how)
}

func (m *Master) endApplication(a *application, state wire.State, reason string) {
	if a.status.State.Ended() {
		return
	}
	if m.isBeingKilled(a) { // whatever the driver made of the signal
		state, reason = wire.State_STATE_KILLED, killedOnRequest
	}
	end(a.status, state, reason)
	a.expected = false
	a.saveAtOnce()
	a.spec = proto.CloneOf(a.spec) // orders on their way still need the old one
	a.spec.Key, a.spec.Program = nil, nil
	for _, e := range a.executors {
		e.released = true
	}
	m.log.Info("application ended", "application", a.spec.Id, "state", state.Word(), "reason", reason)
}

// isBeingKilled reports whether someone has asked to stop the submission that an application belongs to.
func (m *Master) isBeingKilled(a *application) bool {
	s := m.submission(a.spec.Submission)
	return s != nil && s.Killing
}

func end(status *wire.Status, state wire.State, reason string) {
	status.State, status.Reason, status.EndUnixMs = state, reason, time.Now().UnixMilli()
}

func (m *Master) startExecutor(a *application, w *worker, cores int32) {
	a.lastExecutor++
	id := fmt.Sprint(a.lastExecutor)
	if a.generation > 0 {
		id = fmt.Sprintf("%d.%d", a.generation, a.lastExecutor)
	}
	a.add(&wire.Executor{Id: id, Worker: w.Id, Host: w.Host, Cores: cores})
	a.tell(a.executors[id].Executor)
	w.start(&wire.Start{
		Id:        &wire.ProcessID{Owner: a.spec.Id, Name: id},
		Resources: size{cores, a.least().memory}.resources(),
		Role:      &wire.Start_Executor{Executor: a.spec},
	})
}

func (m *Master) endExecutor(a *application, e *executor, exit *wire.Exit) {
	if e.released {
		exit = &wire.Exit{Status: exit.Status, Reason: "released", Blameless: true}
		if a.status.State.Ended() {
			exit.Reason = "ended with its application"
		} else if e.leaving {
			exit.Reason = "decommissioned"
		}
	}
	e.Exit = exit
	delete(a.executors, e.Id)
	a.noteEnded(e.Executor)
	a.tell(e.Executor)
	if !exit.Blameless {
		m.wakeAfter(a.retries.fail(e.Worker, e.started, executorRestartStep))
	}
}
