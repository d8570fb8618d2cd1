package yarn

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
)

// YARN's diagnostics are pages of text. These find the part that a person needs.
var (
	memoryUsage = regexp.MustCompile(`beyond the '(PHYSICAL|VIRTUAL)' memory limit\. Current usage: (.*?) used; (.*?) used\.`)
	stderrTail  = regexp.MustCompile(`(?s)Last \d+ bytes of \S*stderr\S* :\n(.*?)(?:\n\[\d{4}-\d\d-\d\d |\nFor more detailed output|$)`)
	timestamp   = regexp.MustCompile(`\[\d{4}-\d\d-\d\d [\d:.]+\]|\[\w{3} \w{3} \d\d [\d:]+ \S+ \d{4}\]`)
	exitCode    = regexp.MustCompile(`exited with +exitCode: (-?\d+)`)
	// driverExit is how the ApplicationMaster starts its diagnostics for a driver that failed. A ResourceManager
	// that has restarted puts words of its own before them.
	driverExit = regexp.MustCompile(`(?m)^(?:Attempt recovered after RM restart)*the driver exited with status (\d+)`)
)

const maxReason = 1500

// explainExit says why a container ended, and whether that was no fault of the application.
func (r role) explainExit(status int32, diagnostics string) (reason string, blameless bool) {
	switch status {
	case 0:
		return "exit status 0", false
	case yarnrpc.ExitPreempted, yarnrpc.ExitDisplaced:
		return "preempted by YARN", true
	case yarnrpc.ExitStopped:
		return "released", true
	case yarnrpc.ExitPhysicalMemory, yarnrpc.ExitVirtualMemory:
		return r.explainMemory(status, diagnostics), false
	}
	if status <= yarnrpc.ExitAborted && status > yarnrpc.ExitDisplaced {
		return "ended by YARN: " + brief(diagnostics), true
	}
	if status < 0 {
		return "YARN could not start it: " + brief(diagnostics), false
	}
	reason = fmt.Sprint("exit status ", status)
	if status == 128+9 {
		reason += fmt.Sprintf(" (SIGKILL; if the kernel killed it for memory, raise %s)", r.memorySettings)
	}
	if m := crashLine.FindStringSubmatch(diagnostics); m != nil {
		reason += ": " + m[1]
	} else if m := stderrTail.FindStringSubmatch(diagnostics); m != nil && brief(m[1]) != "" {
		reason += ": " + brief(m[1])
	}
	if strings.Contains(diagnostics, "Exec format error") {
		reason += fmt.Sprintf(" (the program is built for another processor; see %s)", conf.YARNPlatform.Name)
	}
	return reason, false
}

func (r role) explainMemory(status int32, diagnostics string) string {
	usage, advice := "", "raise "+r.memorySettings
	if m := memoryUsage.FindStringSubmatch(diagnostics); m != nil {
		usage = fmt.Sprintf(" (%s, %s)", m[2], m[3])
	}
	if status == yarnrpc.ExitVirtualMemory {
		advice += ", or turn off yarn.nodemanager.vmem-check-enabled, which counts address space that Go never uses"
	}
	return fmt.Sprintf("killed by YARN for exceeding its memory limit%s; %s", usage, advice)
}

func brief(text string) string {
	text, _, _ = strings.Cut(timestamp.ReplaceAllString(text, ""), "\n\tat ")
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > maxReason {
		text = strings.ToValidUTF8(text[:maxReason], "") + "…"
	}
	return text
}

// outcome returns the driver's exit status if it exited by itself, and otherwise what ended the application.
// r is the role of its first container.
func (r role) outcome(report yarnrpc.ApplicationReport) (status int, err error) {
	if report.FinalApplicationStatus == yarnrpc.Succeeded {
		return 0, nil
	}
	if m := driverExit.FindStringSubmatch(report.Diagnostics); m != nil && report.YarnApplicationState == yarnrpc.Finished {
		return strconv.Atoi(m[1])
	}
	return 0, r.failure(report)
}

// failure says why an application has ended.
func (r role) failure(report yarnrpc.ApplicationReport) error {
	id, why := report.ApplicationID, brief(report.Diagnostics)
	if report.FinalApplicationStatus == yarnrpc.Killed {
		return fmt.Errorf("%s was killed: %s", id, why)
	}
	if m := exitCode.FindStringSubmatch(report.Diagnostics); m != nil {
		status, _ := strconv.ParseInt(m[1], 10, 32) // too large a number is explained as it is
		why, _ = r.explainExit(int32(status), report.Diagnostics)
		return fmt.Errorf("%s failed, because the container of %s ended: %s", id, r.name, why)
	}
	if report.YarnApplicationState == yarnrpc.Finished {
		return fmt.Errorf("%s has ended as %s: %s", id, report.FinalApplicationStatus, why)
	}
	return refused(fmt.Errorf("%s failed: %s", id, why))
}

// refused adds the setting to change to the ResourceManager's refusal of an application.
func refused(err error) error {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "label"):
		return fmt.Errorf("%w (see %s)", err, conf.AppMasterNodeLabel.Name)
	case strings.Contains(text, "failed to renew token"):
		return fmt.Errorf("%w (if the ResourceManager cannot reach that file system, list it in %s)", err, conf.UnrenewedFileSystems.Name)
	case strings.Contains(text, "queue"):
		return fmt.Errorf("%w (choose the queue with --queue or %s)", err, conf.Queue.Name)
	}
	return err
}
