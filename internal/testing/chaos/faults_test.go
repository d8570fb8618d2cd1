//go:build chaos && linux

package chaos

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// timeout is how long the program lets a process stay silent.
const timeout = 3 * time.Second

type kind string

const (
	kill         kind = "kill an executor"
	giveNotice   kind = "decommission an executor"
	shortNotice  kind = "kill an executor that is leaving"
	stop         kind = "stop an executor"
	stopForGood  kind = "stop an executor for good"
	stopDriver   kind = "stop the driver"
	deleteFiles  kind = "delete files"
	corruptFiles kind = "corrupt files"
	cutHost      kind = "cut a host off"
	cutPeers     kind = "cut the workers from each other"
)

var (
	processFaults = []kind{kill, kill, kill, giveNotice, giveNotice, shortNotice, stop, stop, stopForGood, stopDriver, deleteFiles, deleteFiles, corruptFiles, corruptFiles}
	networkFaults = []kind{cutHost, cutHost, cutPeers}
)

type fault struct {
	kind kind
	// at is the check-in to strike at. With a delay, the task has gone on by then.
	at    int
	delay time.Duration
	// bystander picks the last other executor to check in, in place of the one that does.
	bystander bool
	// length is how long a stop or a cut lasts: too short to be noticed, or long enough.
	length time.Duration
}

// drawFaults returns one to four faults in the order of striking.
func drawFaults(random *rand.Rand, checkIns int, network bool) []fault {
	faults := make([]fault, 1+random.IntN(4))
	for i := range faults {
		kinds := processFaults
		if network && (i == 0 || random.IntN(3) == 0) {
			kinds = networkFaults
		}
		faults[i] = fault{
			kind: pick(random, kinds...), at: random.IntN(checkIns - 2), bystander: random.IntN(3) == 0,
			delay:  pick(random, 0, time.Duration(random.IntN(5000))*time.Microsecond),
			length: pick(random, timeout/10, timeout*3/2, timeout*3/2),
		}
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Compare(a.at, b.at) })
	return faults
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// strike reports false if the fault has nothing to strike yet.
func (r *run) strike(f fault, victim *executor) bool {
	switch f.kind {
	case kill:
		return victim.Kill() == nil
	case giveNotice:
		return victim.Signal(syscall.SIGTERM) == nil
	case shortNotice:
		r.undoAfter(f.length/30, func() { _ = victim.Kill() }) // it may have left by then
		return victim.Signal(syscall.SIGTERM) == nil
	case stopForGood:
		return victim.Signal(syscall.SIGSTOP) == nil
	case stop:
		return r.suspend(victim.Process, f.length)
	case stopDriver:
		return r.suspend(r.driver.Process, f.length)
	case deleteFiles:
		return r.damageFiles(os.Remove)
	case corruptFiles:
		return r.damageFiles(r.corrupt)
	case cutHost:
		r.network.cutHost(r.t, victim.host)
	case cutPeers:
		r.network.cutPeers(r.t)
	}
	r.undoAfter(f.length, func() { r.network.heal(r.t) })
	return true
}

func (r *run) suspend(p *os.Process, length time.Duration) bool {
	r.undoAfter(length, func() { _ = p.Signal(syscall.SIGCONT) }) // it may have been killed meanwhile
	return p.Signal(syscall.SIGSTOP) == nil
}

// undoAfter does not wait beyond the driver's end.
func (r *run) undoAfter(length time.Duration, undo func()) {
	r.background.Go(func() {
		select {
		case <-time.After(length):
		case <-r.ended:
		}
		undo()
	})
}

// damageFiles picks about a third of the files that hold shuffle output and cached blocks.
func (r *run) damageFiles(damage func(path string) error) (struck bool) {
	_ = filepath.WalkDir(r.scratch, func(path string, entry fs.DirEntry, err error) error { // files come and go
		if err != nil || !strings.HasPrefix(entry.Name(), "shuffle-") && !strings.HasPrefix(entry.Name(), "spool-") {
			return nil
		}
		if r.random.IntN(3) == 0 && damage(path) == nil {
			struck = true
		}
		return nil
	})
	return struck
}

// corrupt flips a bit of a file, or cuts it short.
func (r *run) corrupt(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return cmp.Or(err, fmt.Errorf("%s is empty", path))
	}
	at, b := r.random.Int64N(info.Size()), make([]byte, 1)
	if r.random.IntN(4) == 0 {
		return file.Truncate(at)
	}
	if _, err := file.ReadAt(b, at); err != nil {
		return err
	}
	b[0] ^= 1 << r.random.IntN(8)
	_, err = file.WriteAt(b, at)
	return err
}
