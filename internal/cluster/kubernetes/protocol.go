package kubernetes

import (
	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/task"
)

// A program and its helper may come from different releases. So these messages only ever gain fields, and a helper
// ignores the settings that it does not know.

// Application is the first line of the helper's input. Each later one is an [Order], and the end of the input ends the application.
type Application struct {
	ID, Name string
	Binary   string
	// Args are bytes because JSON's strings must be UTF-8.
	Args     [][]byte
	Driver   string
	Key      []byte
	Cores    int
	Memory   int64
	Settings map[string]string
}

// Order sets the number of executors, releases one, or asks for the successor of one that is leaving.
type Order struct {
	Executors *int            `json:",omitempty"`
	Release   task.ExecutorID `json:",omitempty"`
	Replace   task.ExecutorID `json:",omitempty"`
}

// Report is a line of the helper's output. One field is set.
type Report struct {
	// Ready says that the helper takes orders.
	Ready bool `json:",omitempty"`
	// Host answers "hibana kubernetes route".
	Host    string           `json:",omitempty"`
	Started *cluster.Started `json:",omitempty"`
	Exited  *cluster.Exited  `json:",omitempty"`
	Warning string           `json:",omitempty"`
	// Failure says why no more executors will come.
	Failure string `json:",omitempty"`
}
