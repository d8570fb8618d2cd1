package master

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/cluster/standalone/workdir"
)

const recordVersion = 1

func (m *Master) recordFile() string { return filepath.Join(m.dir.Path, "hibana-master.json") }

// save writes the record, if it has changed. Applications have records of their own.
func (m *Master) save() error {
	if !m.unsaved {
		return nil
	}
	record := &wire.Record{Version: recordVersion}
	for _, w := range m.workers {
		if !w.lost() {
			record.Workers = append(record.Workers, w.Worker)
		}
	}
	for _, s := range m.submissions {
		record.Submissions = append(record.Submissions, s.SubmissionRecord)
	}
	if err := writeRecord(m.recordFile(), record); err != nil {
		return fmt.Errorf("saving the master's record: %w", err)
	}
	m.unsaved = false
	return nil
}

// writeRecord replaces a file in such a way that a crash leaves either the old content or the new.
func writeRecord(path string, record proto.Message) error {
	content, err := protojson.Marshal(record)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return workdir.Rename(f.Name(), path)
}

// load sets timers, which must neither see half of the state nor save it after a failure.
func (m *Master) load() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() { m.closed = err != nil }()
	if err := m.loadApplications(); err != nil {
		return err
	}
	content, err := os.ReadFile(m.recordFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	record, err := parseRecord(content)
	if err != nil {
		return fmt.Errorf("%s: %w; remove it to start without the earlier submissions", m.recordFile(), err)
	}
	for _, w := range record.Workers {
		m.workers = append(m.workers, &worker{Worker: w, expected: true})
	}
	for _, s := range record.Submissions {
		m.submissions = append(m.submissions, &submission{SubmissionRecord: s})
	}
	return nil
}

func parseRecord(content []byte) (*wire.Record, error) {
	record := new(wire.Record)
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(content, record); err != nil {
		return nil, err
	}
	if record.Version != recordVersion {
		return nil, fmt.Errorf("it has format version %d, and this master reads %d", record.Version, recordVersion)
	}
	for _, w := range record.Workers {
		if err := w.Capacity.Check(); err != nil {
			return nil, fmt.Errorf("worker %q: %w", w.Id, err)
		}
	}
	for _, s := range record.Submissions {
		state := s.Status.GetState()
		if !state.Ended() && s.Submission.GetProgram() == nil || s.Status == nil || state == wire.State_STATE_RUNNING && len(s.Status.Attempts) == 0 {
			return nil, fmt.Errorf("submission %q is incomplete", s.Status.GetId())
		}
	}
	return record, nil
}
