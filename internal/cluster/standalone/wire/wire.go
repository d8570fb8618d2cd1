// Package wire is what the master, workers and clients of a standalone cluster say to each other.
package wire

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/docker/go-units"
)

// Limits, in bytes.
const (
	// MaxMessage bounds every control message.
	MaxMessage = 8 << 20
	// MaxSpec bounds an application or a submission, with its arguments and settings.
	MaxSpec = 4 << 20
)

// Routes for bulk data.
const (
	// BlobRoute on the master stores a program or file with PUT, and returns it with GET or HEAD.
	BlobRoute = "/v1/blobs/{hash}"
	// LogRoute on the master or a worker returns a process's output from ?offset= on.
	LogRoute = "/v1/logs/{owner}/{name}/{stream}"
)

// LogOffsetHeader gives the offset at which an answer at [LogRoute] starts. It is later than the
// one asked for if that part of the log has been rotated away. The first release does not send it.
const LogOffsetHeader = "Hibana-Log-Offset"

// SubmissionPrefix starts the id of every submission.
const SubmissionPrefix = "driver-"

// NoStatus is [Exit.Status] for a process that never started, or that was lost with its worker.
const NoStatus = -1

// Killed is [ApplicationEvent_Failed] for an application that someone has asked the master to stop.
const Killed = "was killed"

// Streams are the outputs of a process.
var Streams = [...]string{"stdout", "stderr"}

// BlobPath fills in [BlobRoute].
func BlobPath(hash string) string { return "/v1/blobs/" + url.PathEscape(hash) }

// LogPath fills in [LogRoute].
func LogPath(owner, name, stream string, offset int64) string {
	return fmt.Sprintf("/v1/logs/%s/%s/%s?offset=%d", url.PathEscape(owner), url.PathEscape(name), url.PathEscape(stream), offset)
}

// Path returns OWNER/NAME.
func (id *ProcessID) Path() string { return id.GetOwner() + "/" + id.GetName() }

// Describe returns r in words.
func (r *Resources) Describe() string {
	noun := "cores"
	if r.GetCores() == 1 {
		noun = "core"
	}
	return fmt.Sprintf("%d %s and %s", r.GetCores(), noun, units.BytesSize(float64(r.GetMemory())))
}

// Word returns s as people see it: WAITING, RUNNING, FINISHED, FAILED, KILLED or UNKNOWN.
func (s State) Word() string { return strings.TrimPrefix(s.String(), "STATE_") }

// Ended reports whether s is final.
func (s State) Ended() bool { return s >= State_STATE_FINISHED }

// ValidID reports whether s may be an id, which is also a folder's name.
func ValidID(s string) bool {
	matched, _ := regexp.MatchString(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`, s) // compiled here, not as each job starts
	return matched
}

// CheckFileName refuses a name that is anything but a file in a given folder.
func CheckFileName(name string) error {
	if name == "." || strings.ContainsAny(name, "/\\\x00") || !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a file name", name)
	}
	return nil
}

// Check refuses resources that are not at least a core and a byte.
func (r *Resources) Check() error {
	if r.GetCores() < 1 || r.GetMemory() < 1 {
		return errors.New("cores and memory must be positive")
	}
	return nil
}

// Bytes converts arguments or variables for a [Program].
func Bytes(texts []string) [][]byte {
	converted := make([][]byte, len(texts))
	for i, text := range texts {
		converted[i] = []byte(text)
	}
	return converted
}

// Strings undoes [Bytes].
func Strings(raw [][]byte) []string {
	converted := make([]string, len(raw))
	for i, b := range raw {
		converted[i] = string(b)
	}
	return converted
}

// Text makes s fit for a string field of a message, where only UTF-8 may go, and cuts it to 4 KiB.
func Text(s string) string { return strings.ToValidUTF8(s[:min(len(s), 4<<10)], "\uFFFD") }
