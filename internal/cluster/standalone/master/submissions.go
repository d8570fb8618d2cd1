package master

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

const (
	driverRestartStep = time.Second
	retainedAttempts  = 100
	maxSubmissions    = 1000 // waiting or running
)

type submission struct {
	*wire.SubmissionRecord
	attemptStarted time.Time
	retries        retries
}

// attempt returns the running attempt, or nil.
func (s *submission) attempt() *wire.Attempt {
	if s.Status.State != wire.State_STATE_RUNNING {
		return nil
	}
	return s.Status.Attempts[len(s.Status.Attempts)-1]
}

func (s *submission) processID(a *wire.Attempt) *wire.ProcessID {
	return &wire.ProcessID{Owner: s.Status.Id, Name: strconv.Itoa(int(a.Number))}
}

func (m *Master) submission(id string) *submission {
	return find(m.submissions, func(s *submission) bool { return s.Status.Id == id })
}

// submissionOf returns the submission whose running attempt is the given process, or nil.
func (m *Master) submissionOf(id *wire.ProcessID) *submission {
	if s := m.submission(id.GetOwner()); s != nil && s.attempt() != nil && s.processID(s.attempt()).Name == id.GetName() {
		return s
	}
	return nil
}

func (m *Master) submit(spec *wire.Submission) (id string, err error) {
	if err := m.checkSubmission(spec); err != nil {
		return "", refuse(err)
	}
	var random [3]byte
	rand.Read(random[:])
	now := time.Now()
	id = fmt.Sprintf("%s%s-%x", wire.SubmissionPrefix, now.UTC().Format("20060102150405"), random)
	m.submissions = append(m.submissions, &submission{SubmissionRecord: &wire.SubmissionRecord{
		Submission: spec,
		Status:     &wire.Status{Id: id, Name: spec.Name, User: spec.User, State: wire.State_STATE_WAITING, StartUnixMs: now.UnixMilli()},
	}})
	m.unsaved = true
	if err := m.save(); err != nil { // accept nothing that a restart would lose
		m.submissions = m.submissions[:len(m.submissions)-1]
		return "", err
	}
	m.log.Info("driver submitted", "submission", id, "name", spec.Name, "user", spec.User)
	return id, nil
}

func (m *Master) checkSubmission(spec *wire.Submission) error {
	if err := errors.Join(m.checkSpec(spec, spec.Program), spec.Driver.Check(), spec.Executor.Check()); err != nil {
		return err
	}
	for name, hash := range spec.Files {
		if err := m.checkFile(name, hash); err != nil {
			return err
		}
	}
	if len(slices.DeleteFunc(slices.Clone(m.submissions), func(s *submission) bool { return s.Status.State.Ended() })) >= maxSubmissions {
		return fmt.Errorf("%d submissions are waiting or running, which is the limit", maxSubmissions)
	}
	if m.hasNoWorkers() {
		return nil
	}
	return m.checkDriverFits(spec)
}

func (m *Master) startAttempt(s *submission, w *worker) {
	attempt := &wire.Attempt{Number: 1, Worker: w.Id, Host: w.Host}
	earlier := s.Status.Attempts
	if len(earlier) > 0 {
		attempt.Number = earlier[len(earlier)-1].Number + 1
	}
	s.Status.Attempts = append(earlier[max(0, len(earlier)+1-retainedAttempts):], attempt)
	s.Status.State, s.Status.Reason = wire.State_STATE_RUNNING, ""
	s.attemptStarted = time.Now()
	m.unsaved = true
	w.start(&wire.Start{Id: s.processID(attempt), Resources: s.Submission.Driver, Role: &wire.Start_Driver{Driver: s.Submission}})
	m.log.Info("driver started", "submission", s.Status.Id, "attempt", attempt.Number, "worker", w.Id)
}

func (m *Master) endAttempt(s *submission, exit *wire.Exit) {
	attempt := s.attempt()
	attempt.Exit = exit
	m.unsaved = true
	reason := exit.Reason
	if a := m.lastApplicationOf(s, attempt); a != nil {
		m.endWithDriver(a, exit)
		if cause, _, _ := strings.Cut(a.failure, "\n"); cause != "" && exit.Status > 0 {
			reason += ": " + cause
		}
	}
	switch {
	case s.Killing:
		m.endSubmission(s, wire.State_STATE_KILLED, killedOnRequest)
	case exit.Status == 0:
		m.endSubmission(s, wire.State_STATE_FINISHED, "")
	case s.Submission.Supervise:
		s.Status.State, s.Status.Reason = wire.State_STATE_WAITING, "it will start again after: "+reason
		m.wakeAfter(s.retries.fail(attempt.Worker, s.attemptStarted, driverRestartStep))
		m.log.Warn("a supervised driver failed", "submission", s.Status.Id, "reason", reason)
	default:
		m.endSubmission(s, wire.State_STATE_FAILED, reason)
	}
}

// lastApplicationOf returns the last application that an attempt started, or nil.
func (m *Master) lastApplicationOf(s *submission, attempt *wire.Attempt) *application {
	for _, a := range slices.Backward(m.applications) {
		if a.spec.Submission == s.Status.Id && a.attempt == attempt.Number {
			return a
		}
	}
	return nil
}

// endWithDriver takes an application's outcome from the exit of its driver, where the driver could not tell it:
// the master was away, or the program closed its Context, which takes no error, and then failed.
func (m *Master) endWithDriver(a *application, exit *wire.Exit) {
	reason := "its driver failed: " + exit.Reason
	switch {
	case a.expected && exit.Status == 0:
		m.endApplication(a, wire.State_STATE_FINISHED, "")
	case a.expected:
		m.endApplication(a, wire.State_STATE_FAILED, reason)
	case a.status.State == wire.State_STATE_FINISHED && exit.Status > 0:
		a.status.State, a.status.Reason = wire.State_STATE_FAILED, reason
		a.saveAtOnce()
	}
}

func (m *Master) endSubmission(s *submission, state wire.State, reason string) {
	end(s.Status, state, reason)
	s.Submission = nil
	m.unsaved = true
	m.log.Info("submission ended", "submission", s.Status.Id, "state", state.Word(), "reason", reason)
}
