package status

// MarkUnfinished shows all that is running as [Unfinished], until the next event. It is for a log that has been
// read to its end, which cannot tell whether the driver is still there.
func (s *Store) MarkUnfinished() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setUnfinished(!s.app.Ended())
}

// Ongoing returns the state of those that c.Running counts: [Running] or [Unfinished].
func (c Counts) Ongoing() State {
	if c.Unfinished {
		return Unfinished
	}
	return Running
}

func (s *Store) setUnfinished(unfinished bool) {
	if s.app.Tasks.Unfinished == unfinished {
		return
	}
	from, to := s.app.Tasks.Ongoing(), Counts{Unfinished: unfinished}.Ongoing()
	relabel := func(state *State) {
		if *state == from {
			*state = to
		}
	}
	mark := func(counts ...*Counts) {
		for _, c := range counts {
			c.Unfinished = unfinished
		}
	}
	mark(&s.app.Jobs, &s.app.Stages, &s.app.Tasks)
	for _, j := range s.jobs {
		relabel(&j.State)
		mark(&j.Tasks, &j.StageCounts)
		for i := range j.Stages {
			relabel(&j.Stages[i].State)
		}
	}
	for _, st := range s.stages {
		for _, a := range st.attempts {
			relabel(&a.State)
			mark(&a.Tasks)
			for i := range a.executors {
				mark(&a.executors[i].Tasks)
			}
		}
	}
	for _, e := range s.executors {
		mark(&e.Tasks)
	}
	for id, r := range s.running {
		r.state = to
		s.running[id] = r
	}
}
