package master

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

// Each application has a file of its own, so that a change costs the same however many are remembered.
// Its arrival and its end are saved at once. Executors may come and go by the thousand, so other changes are
// saved at most once in each saveInterval.
const saveInterval = time.Second

// saving is the state of an application's record.
type saving struct {
	unsaved bool
	// nextSave is the earliest time for the next write. waking is set if a timer will wake the master then.
	nextSave time.Time
	waking   bool
}

func (s *saving) saveAtOnce() { *s = saving{unsaved: true} }

func (m *Master) applicationFolder() string { return filepath.Join(m.dir.Path, "hibana-applications") }

func (m *Master) applicationFile(id string) string {
	return filepath.Join(m.applicationFolder(), id+".json")
}

// saveApplications writes the records that have changed and are due. When the master closes, all are due.
func (m *Master) saveApplications() (problems error) {
	for _, a := range m.applications {
		switch wait := time.Until(a.nextSave); {
		case !a.unsaved:
		case wait <= 0 || m.closed:
			err := writeRecord(m.applicationFile(a.spec.Id), &wire.ApplicationRecord{
				Version: recordVersion, Status: a.status, ArrivalUnixNs: a.arrival, Executor: a.spec.Executor, Submission: a.spec.Submission, Attempt: a.attempt,
			})
			a.saving, problems = saving{unsaved: err != nil, nextSave: time.Now().Add(saveInterval)}, errors.Join(problems, err)
		case !a.waking:
			a.waking = true
			m.wakeAfter(wait)
		}
	}
	return problems
}

// loadApplications passes over a damaged record, with a warning. No work depends on one: an application that
// still runs introduces itself again.
func (m *Master) loadApplications() error {
	if err := os.MkdirAll(m.applicationFolder(), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(m.applicationFolder())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok {
			continue
		}
		if record, err := m.readApplication(id); err != nil {
			m.log.Warn("ignoring the record of an application", "file", m.applicationFile(id), "err", err)
		} else {
			m.applications = append(m.applications, recall(record))
		}
	}
	slices.SortFunc(m.applications, byArrival)
	m.wakeAfter(placeKept)
	return nil
}

func (m *Master) readApplication(id string) (*wire.ApplicationRecord, error) {
	content, err := os.ReadFile(m.applicationFile(id))
	if err != nil {
		return nil, err
	}
	record := new(wire.ApplicationRecord)
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(content, record); err != nil {
		return nil, err
	}
	if record.Version != recordVersion || record.Status.GetId() != id {
		return nil, fmt.Errorf("it is not a record of %s in format version %d", id, recordVersion)
	}
	return record, nil
}

// recall returns the application of a record. If it had not ended, the master expects its driver.
func recall(record *wire.ApplicationRecord) *application {
	status := record.Status
	a := &application{
		spec:   &wire.Application{Id: status.Id, Executor: record.Executor, Submission: record.Submission},
		status: status, arrival: record.ArrivalUnixNs, attempt: record.Attempt, expected: !status.State.Ended(),
		executors: map[string]*executor{}, generation: -1,
	}
	if a.expected {
		status.Reason = "the master has restarted, and waits for the driver to return"
	}
	for _, e := range status.Executors {
		if e.Exit != nil {
			a.ended = append(a.ended, e)
		} else {
			a.executors[e.Id] = &executor{Executor: e, unconfirmed: true, started: time.Now(), released: !a.expected}
		}
	}
	return a
}
