package yarnrpc

import (
	"fmt"
	"net"
	"regexp"
	"strconv"
)

// Anywhere is the [ResourceRequest.ResourceName] that counts all wanted containers.
const Anywhere = "*"

// Values of [LocalResource.Type] and [LocalResource.Visibility].
const (
	PlainFile           = 2
	ThisApplicationOnly = 3
)

// State is the stage that an application has reached.
type State int32

// The states that matter here.
const (
	Accepted State = 4
	Running  State = 5
	Finished State = 6
)

// Ended reports whether the application has finished, failed or been killed.
func (s State) Ended() bool { return s >= Finished }

func (s State) String() string {
	return nameOf(int32(s), "", "NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED")
}

// FinalStatus is how an application ended, by its own account if it gave one.
type FinalStatus int32

// The final statuses.
const (
	Undefined FinalStatus = iota
	Succeeded
	Failed
	Killed
)

func (s FinalStatus) String() string {
	return nameOf(int32(s), "UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED")
}

func nameOf(n int32, names ...string) string {
	if n >= 0 && int(n) < len(names) {
		return names[n]
	}
	return strconv.Itoa(int(n))
}

// Exit statuses by which YARN says that it ended a container itself.
const (
	ExitAborted        = -100 // released, or its node was lost
	ExitDisksFailed    = -101
	ExitPreempted      = -102
	ExitVirtualMemory  = -103
	ExitPhysicalMemory = -104
	ExitStopped        = -105
	ExitDisplaced      = -108
)

func (id ApplicationID) String() string {
	return fmt.Sprintf("application_%d_%04d", id.ClusterTimestamp, id.ID)
}

var applicationPattern = regexp.MustCompile(`^application_(\d{1,18})_(\d{1,9})$`)

// ParseApplicationID reverses [ApplicationID.String].
func ParseApplicationID(s string) (ApplicationID, error) {
	m := applicationPattern.FindStringSubmatch(s)
	if m == nil {
		return ApplicationID{}, fmt.Errorf("%q is not the id of a YARN application, such as application_1772357400000_0001", s)
	}
	timestamp, _ := strconv.ParseInt(m[1], 10, 64) // the pattern bounds both
	n, _ := strconv.ParseInt(m[2], 10, 32)
	return ApplicationID{int32(n), timestamp}, nil
}

// The bits of a container's id above these count the restarts of the ResourceManager.
const containerBits = 40

func (id ContainerID) String() string {
	epoch := ""
	if n := id.ID >> containerBits; n > 0 {
		epoch = fmt.Sprintf("e%02d_", n)
	}
	app := id.AppAttemptID.ApplicationID
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, app.ClusterTimestamp, app.ID, id.AppAttemptID.AttemptID, id.ID&(1<<containerBits-1))
}

func (n NodeID) String() string { return net.JoinHostPort(n.Host, strconv.Itoa(int(n.Port))) }
