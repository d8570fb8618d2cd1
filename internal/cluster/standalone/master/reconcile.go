package master

import (
	"slices"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

// reconcile stops the processes that nobody wants, and ends the executors and attempts that have no process.
func (m *Master) reconcile() {
	running := map[string]bool{}
	for _, w := range m.workers {
		for path, p := range w.processes {
			running[path] = true
			if !m.claim(w, p) {
				w.stop(p)
			}
		}
	}

	for _, s := range m.submissions {
		if attempt := s.attempt(); attempt != nil && !running[s.processID(attempt).Path()] && !m.awaits(attempt.Worker) {
			m.endAttempt(s, lostWith(attempt.Worker))
		}
	}

	awaitingWorkers := slices.ContainsFunc(m.workers, func(w *worker) bool { return w.expected })
	for _, a := range m.applications {
		for id, e := range a.executors {
			switch {
			case running[(&wire.ProcessID{Owner: a.spec.Id, Name: id}).Path()]:
			case m.awaits(e.Worker) && !e.released:
			case e.Worker != "" && !e.unconfirmed:
				m.endExecutor(a, e, lostWith(e.Worker))
			case e.Worker != "" || e.released || !awaitingWorkers:
				m.endExecutor(a, e, unheardExit())
			}
		}
		if a.finished && len(a.executors) == 0 {
			a.link.close()
			a.link = nil
		}
	}
}

// claim reports whether a process should go on, and notes where a returning application's executor is.
func (m *Master) claim(w *worker, p *process) bool {
	if p.driver {
		s := m.submissionOf(p.id)
		return s != nil && !s.Killing
	}
	a, e := m.executorOf(p.id)
	if a == nil {
		return m.recovering // its driver may yet return
	}
	if e == nil {
		return a.expected // it started too late to be in the record
	}
	e.runsOn(w, p)
	e.released = e.released || p.stopping
	return !e.released
}
