package cluster

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/hibana-go/hibana/internal/task"
)

// LaunchEnv is the environment variable that makes a program an executor. It holds a [Launch] as JSON.
const LaunchEnv = "HIBANA_EXECUTOR"

// ExitTerminated is the exit status of a process that stops because it was signalled to. After any other
// status, YARN forgets why it sent the signal, and reports a failure or a success.
const ExitTerminated = 128 + 15

// Launch is what a manager tells an executor process. Settings come from the driver when it registers.
type Launch struct {
	ID     task.ExecutorID
	Driver string
	// Host is the address to listen on and the name that tasks' preferred locations are matched against.
	Host string
	// Port is where it serves other executors. Zero takes a free one.
	Port    int `json:",omitempty"`
	Cores   int
	KeyFile string
	// Scratch is a folder that the manager removes once the executor is gone.
	Scratch string
	// MoreScratch are such folders on other disks. The executor spreads its files over them all.
	MoreScratch []string `json:",omitempty"`
	// Lifeline is set when standard input is a pipe from the parent: the executor exits when it closes.
	Lifeline bool
	// LogDir is set when standard output and error are the files stdout and stderr in that folder, and nothing
	// else rotates them. The executor then does.
	LogDir string
}

// Encode returns the value for [LaunchEnv].
func (l Launch) Encode() string {
	encoded, _ := json.Marshal(l) // strings, numbers and bools cannot fail
	return string(encoded)
}

// LaunchFromEnv returns this process's instructions, or nil if it was not started as an executor.
func LaunchFromEnv() (*Launch, error) {
	encoded := os.Getenv(LaunchEnv)
	if encoded == "" {
		return nil, nil
	}
	l := new(Launch)
	if err := json.Unmarshal([]byte(encoded), l); err != nil {
		return nil, fmt.Errorf("reading %s: %w", LaunchEnv, err)
	}
	return l, nil
}
