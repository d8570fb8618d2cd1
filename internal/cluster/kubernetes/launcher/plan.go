// Package launcher is what Hibana's pods run first. It gets the program, checks it by its hash, and starts it as the
// driver or as an executor.
//
// A pod's spec holds nothing but paths. The program's arguments, settings, environment and key are in a [Plan],
// which the pod mounts as a Secret.
package launcher

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The folders of a pod.
const (
	// HomeDir is an empty volume, which gets the program.
	HomeDir = "/var/hibana"
	// ScratchDir is where scratch files go, unless the user gives a volume for them.
	ScratchDir = "/var/hibana-scratch"
	// PlanDir is where the Secret is mounted. PlanKey is its only key.
	PlanDir = "/var/hibana-plan"
	PlanKey = "plan"
	// CopiedCommand is where [Install] puts the hibana command.
	CopiedCommand = HomeDir + "/hibana"
	// MessageFile becomes the message of a container's end, in the pod's status.
	MessageFile = "/dev/termination-log"
)

// The folders in HomeDir. The stock image has links into libraryDir.
const (
	programDir = "bin"
	libraryDir = "lib"
	workDir    = "work"
)

// PodIPEnv and PodNameEnv are set by a pod's spec.
const (
	PodIPEnv   = "HIBANA_POD_IP"
	PodNameEnv = "HIBANA_POD_NAME"
)

// Plan says what a pod runs. The image may be of another release than the plan's writer, so fields are only ever added.
type Plan struct {
	// Files go to HomeDir. The first is the program, unless the plan is a driver's and has ImagePath.
	Files []File
	// ImagePath is where the image has the program. An executor uses it only if it has the same hash as the driver's.
	ImagePath string
	// Args are bytes because JSON's strings must be UTF-8.
	Args [][]byte
	Env  []string
	// Scratch has at least one folder.
	Scratch []string

	// Settings and ExecutorTemplate, the content of the executors' pod template, are for a driver.
	Settings         map[string]string
	ExecutorTemplate []byte

	// The rest is for executors. Source is the host:port that serves Files.
	Driver, Source string
	Key            []byte
	Cores, Port    int
}

func readPlan() (p Plan, _ error) {
	encoded, err := os.ReadFile(filepath.Join(PlanDir, PlanKey))
	if err == nil {
		err = json.Unmarshal(encoded, &p)
	}
	if err != nil {
		return p, fmt.Errorf("this runs only in a pod that Hibana made: %w", err)
	}
	return p, nil
}

// enter sets this process's environment and folder for the program, and returns the program's arguments, its name first.
func (p Plan) enter(program string) ([]string, error) {
	// A program from the user's own image keeps that image's working folder, unless files came with it.
	work := filepath.Join(HomeDir, workDir)
	if _, err := os.Stat(work); err == nil || strings.HasPrefix(program, HomeDir) {
		if err := errors.Join(os.MkdirAll(work, 0o700), os.Chdir(work)); err != nil {
			return nil, err
		}
	}
	env := p.Env
	if usesOwnLibraries(program) {
		env = append(env, "LD_LIBRARY_PATH="+filepath.Join(HomeDir, libraryDir))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return nil, fmt.Errorf("setting the variable %q: %w", name, err)
		}
	}
	args := []string{program}
	for _, arg := range p.Args {
		args = append(args, string(arg))
	}
	return args, nil
}

// explainStart says why a program did not start. The system's error does not tell a missing program from a missing loader.
func explainStart(program string, err error) error {
	if loader := loaderOf(program); loader != "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is linked dynamically, and the image lacks its loader %s; build it with CGO_ENABLED=0, or use an image that has its C libraries", program, loader)
	}
	return fmt.Errorf("starting %s: %w", program, err)
}

// Install copies this command to [CopiedCommand], for a container whose image lacks it.
func Install() error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	return writeProgram(CopiedCommand, self, func() error { return nil })
}
