package master

import (
	"maps"
	"net/http"
	"slices"

	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
)

func (m *Master) getBlob(w http.ResponseWriter, r *http.Request) {
	path, err := m.blobs.Use(r.PathValue("hash"))
	if err != nil {
		http.Error(w, "the master does not have that file", http.StatusNotFound)
		return
	}
	http.ServeFile(w, r, path)
}

func (m *Master) putBlob(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > blob.MaxSize {
		http.Error(w, blob.ErrTooLarge.Error(), http.StatusRequestEntityTooLarge)
	} else if err := m.blobs.Put(r.PathValue("hash"), r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	}
}

func (m *Master) expireBlobs() error {
	var inUse []string
	m.mu.Lock()
	for _, a := range m.applications {
		inUse = append(inUse, a.spec.GetProgram().GetBlob())
	}
	for _, s := range m.submissions {
		inUse = slices.AppendSeq(append(inUse, s.Submission.GetProgram().GetBlob()), maps.Values(s.Submission.GetFiles()))
	}
	m.mu.Unlock()
	for _, hash := range inUse {
		_, _ = m.blobs.Use(hash) // what has ended has none
	}
	return m.blobs.Expire(m.config.Retain)
}
