// Package process runs child processes that do not outlive their parent.
package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Process is a child, with the processes that it starts in turn.
type Process struct {
	cmd      *exec.Cmd
	lifeline io.Closer
	done     chan struct{}
}

// Spec describes a child. Its standard input is a pipe that closes when it should exit.
type Spec struct {
	Path           string
	Args           []string // with the program's name
	Env            []string
	Dir            string
	Stdout, Stderr *os.File
	// NoInput closes the pipe at once, for a child that would otherwise wait for input.
	NoInput bool
}

// Start starts a child in a process group of its own, where a terminal's Ctrl-C does not reach it.
func Start(spec Spec) (*Process, error) {
	// A file that was just written cannot run while another goroutine's fork still holds it open.
	for tries := 0; ; tries++ {
		p, err := start(spec)
		if !errors.Is(err, syscall.ETXTBSY) || tries == 100 {
			return p, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func start(spec Spec) (*Process, error) {
	cmd := &exec.Cmd{
		Path: spec.Path, Args: spec.Args, Env: spec.Env, Dir: spec.Dir,
		Stdout: spec.Stdout, Stderr: spec.Stderr, SysProcAttr: attributes(),
	}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, lifeline: lifeline, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState says it all
			killGroup(cmd.Process)
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	if spec.NoInput {
		lifeline.Close()
	}
	return p, nil
}

// PID returns the system's id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stop closes the child's standard input, and kills it if it has not exited after grace. It does not wait.
func (p *Process) Stop(grace time.Duration) {
	p.lifeline.Close()
	go func() {
		select {
		case <-p.done:
		case <-time.After(grace):
			_ = p.cmd.Process.Kill() // fails only if it has just exited
		}
	}()
}

// GiveNotice sends SIGTERM and nothing else, which lets an executor leave in its own time.
func (p *Process) GiveNotice() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has just exited
}

// Terminate is like [Process.Stop], and also sends SIGTERM.
func (p *Process) Terminate(grace time.Duration) {
	p.GiveNotice()
	p.Stop(grace)
}

// Wait returns the exit status as a shell gives it, and the same in words.
func (p *Process) Wait() (status int, reason string) {
	<-p.done
	state := p.cmd.ProcessState
	if s, ok := state.Sys().(syscall.WaitStatus); ok && s.Signaled() {
		return 128 + int(s.Signal()), state.String()
	}
	return state.ExitCode(), state.String()
}
