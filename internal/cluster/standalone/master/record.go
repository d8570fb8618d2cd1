package master

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

const recordVersion = 1

func (m *Master) recordFile() string { return filepath.Join(m.dir.Path, "hibana-master.json") }

// save writes the record, if it has changed. Applications and their keys are not in it.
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
	content, err := protojson.Marshal(record)
	if err == nil {
		err = replaceFile(m.recordFile(), content)
	}
	if err != nil {
		return fmt.Errorf("saving the master's record: %w", err)
	}
	m.unsaved = false
	return nil
}

func replaceFile(path string, content []byte) error {
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func (m *Master) load() error {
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
