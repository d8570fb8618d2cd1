package storage_test

// These tests stop a save at each of its file operations in turn. They run on models of the file systems, and on
// the fake clock of package synctest, so that waiting for a heartbeat to grow old takes no time.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/storage/storagetest"
)

const out = "/data/out"

// A job saves one file, which holds its name, in each of its subfolders of out.
type job struct {
	name       string
	mode       storage.SaveMode
	subfolders []string
	// selected has the names that pass in ReplaceSelected, such as "m=1". They are all of one column.
	selected []string
}

// table returns the layout of a job that keeps a part of a table: folders y=…/m=…, or none.
func (j job) table() *storage.Table {
	if j.mode != storage.AddFiles && j.mode != storage.ReplaceSelected {
		return nil
	} else if slices.Equal(j.subfolders, []string{""}) {
		return &storage.Table{}
	}
	table := &storage.Table{Columns: []string{"y", "m"}}
	if j.selected != nil {
		table.Tests = make([]func(string) (bool, error), slices.Index(table.Columns, j.selected[0][:1])+1)
		table.Tests[len(table.Tests)-1] = func(name string) (bool, error) { return slices.Contains(j.selected, name), nil }
	}
	return table
}

// prefix stands for the random one of added files.
func (j job) prefix() string {
	if j.mode == storage.AddFiles {
		return "part-20260101000000000-" + j.name + "-"
	}
	return "part-"
}

// replaces reports whether the job drops an old file, whose name is below out.
func (j job) replaces(name string) bool {
	elements := strings.Split(name, "/")
	switch j.mode {
	case storage.ReplaceSubfolders:
		return slices.Contains(j.subfolders, elements[0])
	case storage.ReplaceSelected:
		return slices.ContainsFunc(elements, func(e string) bool { return slices.Contains(j.selected, e) })
	}
	return j.mode != storage.AddFiles
}

func (j job) run(ctx context.Context, p *storagetest.Process) error {
	s := mounted(p.FS())
	o, err := s.BeginOutput(ctx, "file://"+out, j.mode)
	if err != nil {
		return err
	}
	o.Prefix = j.prefix()
	parts, err := attempt(ctx, s, o, 0, j.name, j.subfolders...)
	if err != nil {
		return errors.Join(err, s.AbortOutput(ctx, o))
	}
	_, err = s.CommitTable(ctx, o, parts, j.table())
	return err
}

// after returns what the job makes of some files.
func (j job) after(before tree) tree {
	files := maps.Clone(before)
	maps.DeleteFunc(files, func(name, _ string) bool {
		below, isBelow := strings.CutPrefix(name, out+"/")
		return isBelow && j.replaces(below)
	})
	files[out+"/_SUCCESS"] = ""
	for _, subfolder := range j.subfolders {
		files[path.Join(out, subfolder, j.prefix()+"00000")] = j.name
	}
	return files
}

var (
	noTable  = tree{"/data/neighbour": "x"}
	oldTable = tree{"/data/neighbour": "x", out + "/_SUCCESS": "", out + "/part-00000": "old", out + "/a/part-00000": "old",
		out + "/a/part-00001": "old", out + "/b/part-00001": "old", out + "/kept\xff/part-00000": "old"}
	flatTable = tree{"/data/neighbour": "x", out + "/_SUCCESS": "", out + "/part-00000": "old"}
	deepTable = tree{"/data/neighbour": "x", out + "/_SUCCESS": "", out + "/y=0/m=1/part-00000": "old", out + "/y=1/m=1/part-00001": "old",
		out + "/y=1/m=2/part-00000": "old", out + "/y=1/m=3/part-00000": "old"}
	splits = job{"new", storage.ReplaceSubfolders, []string{"a", "b", "c"}, nil}
)

var saves = []struct {
	title  string
	before tree
	job
}{
	{"new folder", noTable, job{"new", storage.RefuseExisting, []string{"a", "b"}, nil}},
	{"Overwrite", oldTable, job{"new", storage.ReplaceAll, []string{""}, nil}},
	{"Overwrite with SplitBy", oldTable, job{"new", storage.ReplaceAll, []string{"a", "c"}, nil}},
	{"OverwriteSplits", oldTable, splits},
	{"Append", deepTable, job{"new", storage.AddFiles, []string{"y=1/m=1", "y=1/m=4", "y=2/m=1"}, nil}},
	{"ReplaceWhere", deepTable, job{"new", storage.ReplaceSelected, []string{"y=1/m=1", "y=2/m=1"}, []string{"m=1", "m=2"}}},
	{"ReplaceWhere on the outer column", deepTable, job{"new", storage.ReplaceSelected, []string{"y=1/m=2"}, []string{"y=0", "y=1"}}},
}

// A setup is a file system, and the machine of every process but the first, which runs on "here".
type setup struct {
	title   string
	kind    storagetest.Kind
	machine string
	skew    time.Duration
	noSwap  bool
}

var setups = []setup{
	{title: "disk", kind: storagetest.Disk, machine: "here"},
	{title: "NFS", kind: storagetest.Disk, machine: "there", skew: time.Hour, noSwap: true},
	{title: "HDFS", kind: storagetest.RenameOnly, skew: -time.Hour},
	{title: "bucket", kind: storagetest.Bucket},
}

type interceptor = func(op storagetest.Op, name string, do func() error) error

func (s setup) model(files tree) *storagetest.Model {
	m := storagetest.NewModel(s.kind, files)
	m.Skew = s.skew
	return m
}

// process returns a process whose operations pass through intercept, which may be nil.
func (s setup) process(m *storagetest.Model, machine string, intercept interceptor) *storagetest.Process {
	return &storagetest.Process{Model: m, Machine: machine, Intercept: func(op storagetest.Op, name string, do func() error) error {
		switch {
		case s.noSwap && op == storagetest.Exchange:
			return syscall.EINVAL
		case intercept == nil:
			return do()
		}
		return intercept(op, name, do)
	}}
}

func (s setup) other(m *storagetest.Model) *storagetest.Process { return s.process(m, s.machine, nil) }

// mortal returns a process that is killed just before its operation number n.
func (s setup) mortal(m *storagetest.Model, machine string, n int64) (p *storagetest.Process, killed func() bool) {
	var count atomic.Int64
	p = s.process(m, machine, func(_ storagetest.Op, _ string, do func() error) error {
		if count.Add(1) >= n {
			p.Kill()
		}
		return do()
	})
	return p, func() bool { return count.Load() >= n }
}

// crash kills a job at its operation number n, and reports whether it had that many.
func (s setup) crash(t *testing.T, before tree, j job, n int64) (m *storagetest.Model, killed bool, err error) {
	m = s.model(before)
	p, wasKilled := s.mortal(m, "here", n)
	err = j.run(t.Context(), p)
	return m, wasKilled(), err
}

func eachSetup(t *testing.T, test func(*testing.T, setup)) { eachOf(t, setups, test) }

func eachOf(t *testing.T, setups []setup, test func(*testing.T, setup)) {
	for _, s := range setups {
		t.Run(s.title, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, s) }) })
	}
}

// sampleOfSetups returns the setups for case number i of a sweep. That is all of them, unless SWEEPS=sample asks
// for a quarter of the work, as "make test" does. The cases then take turns, from a start that the test's name picks.
func sampleOfSetups(t *testing.T, i int) []setup {
	if os.Getenv("SWEEPS") != "sample" {
		return setups
	}
	test, _, _ := strings.Cut(t.Name(), "/")
	i = (i + len(test)) % len(setups)
	return setups[i : i+1]
}

func eachSave(t *testing.T, test func(t *testing.T, s setup, before tree, j job)) {
	for i, c := range saves {
		t.Run(c.title, func(t *testing.T) {
			eachOf(t, sampleOfSetups(t, i), func(t *testing.T, s setup) { test(t, s, c.before, c.job) })
		})
	}
}

// visible returns the files that other programs read, and _SUCCESS.
func visible(m *storagetest.Model) tree {
	files := m.Files()
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, "/.") })
	return files
}

func (files tree) under(dir string) tree {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, dir+"/") })
	return files
}

func (files tree) isOneOf(choices ...tree) bool {
	return slices.ContainsFunc(choices, func(choice tree) bool { return maps.Equal(files, choice) })
}

// list returns the names of the files that a job would read.
func list(ctx context.Context, p *storagetest.Process, paths string) ([]string, error) {
	files, err := mounted(p.FS()).List(ctx, "file://"+paths, true)
	var names []string
	for _, f := range files {
		names = append(names, f.Path.Name)
	}
	return names, err
}

func (files tree) inputs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files.under(out))), func(name string) bool { return path.Base(name) == "_SUCCESS" })
}

// read lists the output as a job would, and returns the files as they are afterwards.
func read(t *testing.T, p *storagetest.Process) tree {
	t.Helper()
	names, err := list(t.Context(), p, out)
	files := visible(p.Model)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || !slices.Equal(names, files.inputs()) {
		t.Fatalf("listed %q, %v; the files are %q", names, err, p.Model.Files())
	}
	return files
}

// wantHonest checks what a program that knows nothing of the protocol would find.
func wantHonest(t *testing.T, s setup, m *storagetest.Model, before, after tree) {
	t.Helper()
	files := visible(m)
	if _, marked := files[out+"/_SUCCESS"]; marked && !files.isOneOf(before, after) {
		t.Fatalf("a mixture has _SUCCESS: %q", files)
	}
	for _, name := range []string{"/a", "/b", "/c", "/y=0/m=1", "/y=1/m=1", "/y=1/m=2", "/y=1/m=3", "/y=2/m=1"} {
		if dir := out + name; s.kind == storagetest.Disk && !s.noSwap && !files.under(dir).isOneOf(before.under(dir), after.under(dir)) {
			t.Fatalf("%s is neither old nor new: %q", dir, files)
		}
	}
}

// wantTidiedUp checks that a later save keeps the data, and removes all else.
func wantTidiedUp(t *testing.T, s setup, m *storagetest.Model, choices ...tree) {
	t.Helper()
	time.Sleep(11 * time.Minute)
	next := job{"next", storage.ReplaceSubfolders, []string{"z"}, nil}
	check(t, next.run(t.Context(), s.other(m)))
	if !slices.ContainsFunc(choices, func(choice tree) bool { return maps.Equal(m.Files(), next.after(choice)) }) {
		t.Fatalf("after another save the files are %q", m.Files())
	}
}

func TestKilledAtEveryOperation(t *testing.T) {
	eachSave(t, func(t *testing.T, s setup, before tree, j job) {
		after := j.after(before)
		for n, killed := int64(1), true; killed; n++ {
			for _, next := range []string{"reader", "writer"} {
				var m *storagetest.Model
				var err error
				m, killed, err = s.crash(t, before, j, n)
				if !killed && (err != nil || !maps.Equal(m.Files(), after)) {
					t.Fatalf("undisturbed: %q, %v", m.Files(), err)
				}
				wantHonest(t, s, m, before, after)
				choices := []tree{before, after}
				if err == nil || !maps.Equal(visible(m), before) {
					choices = choices[1:]
				}
				if start := time.Now(); next == "reader" {
					if got := read(t, s.other(m)); !got.isOneOf(choices...) {
						t.Fatalf("killed at %d: read %q", n, got)
					}
					if s.machine == "here" && time.Since(start) > time.Second {
						t.Fatalf("killed at %d: the reader waited %v for a run whose lock was free", n, time.Since(start))
					}
				}
				wantTidiedUp(t, s, m, choices...)
			}
		}
	})
}

// firstMixture returns the first operation at which killing the job leaves a mixture, or 0.
func (s setup) firstMixture(t *testing.T, before tree, j job) int64 {
	for n := int64(1); ; n++ {
		m, killed, _ := s.crash(t, before, j, n)
		if !killed {
			return 0
		} else if !visible(m).isOneOf(before, j.after(before)) {
			return n
		}
	}
}

func TestTheRunThatTakesOverIsKilledToo(t *testing.T) {
	eachSave(t, func(t *testing.T, s setup, before tree, j job) {
		first, random := s.firstMixture(t, before, j), rand.New(rand.NewPCG(1, 2))
		for n, killed := int64(1), first > 0; killed; n++ {
			m, _, _ := s.crash(t, before, j, first)
			time.Sleep(2 * time.Minute)
			p, wasKilled := s.mortal(m, s.machine, n)
			_, _ = list(t.Context(), p, out)
			killed = wasKilled()
			wantHonest(t, s, m, before, j.after(before))
			time.Sleep(2 * time.Minute)
			if s.kind == storagetest.Disk {
				if got := read(t, s.other(m.AfterPowerCut(random, 0.5))); !maps.Equal(got, j.after(before)) {
					t.Fatalf("power cut at %d: read %q", n, got)
				}
			}
			wantTidiedUp(t, s, m, j.after(before))
		}
	})
}

func TestPowerCutAtEveryOperation(t *testing.T) {
	eachSave(t, func(t *testing.T, s setup, before tree, j job) {
		if s.kind != storagetest.Disk || j.mode == storage.RefuseExisting { // a new folder is not synced
			return
		}
		after, random := j.after(before), rand.New(rand.NewPCG(1, 2))
		for n, killed := int64(1), true; killed; n++ {
			var running *storagetest.Model
			running, killed, _ = s.crash(t, before, j, n)
			for _, chance := range []float64{0, 0.2, 0.5, 0.5, 0.8, 1} {
				m := running.AfterPowerCut(random, chance)
				wantHonest(t, s, m, before, after)
				time.Sleep(2 * time.Minute)
				if got := read(t, s.other(m)); !maps.Equal(got, after) && (!killed || !maps.Equal(got, before)) {
					t.Fatalf("power cut at %d: read %q", n, got)
				}
			}
		}
	})
}

func TestErrorAtEveryOperation(t *testing.T) {
	faults := []struct {
		length    int64 // in operations
		replyLost bool
	}{{1, false}, {1, true}, {12, false}, {12, true}, {1000, false}}
	eachSave(t, func(t *testing.T, s setup, before tree, j job) {
		after := j.after(before)
		for _, fault := range faults {
			for n, struck := int64(1), true; struck; n++ {
				m := s.model(before)
				var count atomic.Int64
				err := j.run(t.Context(), s.process(m, "here", func(_ storagetest.Op, _ string, do func() error) error {
					if i := count.Add(1); i < n || i >= n+fault.length {
						return do()
					} else if fault.replyLost {
						_ = do()
					}
					return syscall.EIO
				}))
				struck = count.Load() >= n
				wantHonest(t, s, m, before, after)
				var choices []tree
				switch message := fmt.Sprint(err); {
				case err == nil && maps.Equal(visible(m), after), strings.Contains(message, "Nothing is lost"), strings.Contains(message, "is in place"):
					choices = []tree{after}
				case strings.Contains(message, "may have"):
					choices = []tree{before, after}
				case errors.Is(err, syscall.EIO):
					choices = []tree{before}
				}
				time.Sleep(2 * time.Minute)
				if got := read(t, s.other(m)); !got.isOneOf(choices...) {
					t.Fatalf("fault %+v at %d: the save returned %v, and left %q", fault, n, err, got)
				}
			}
		}
	})
}

func TestASubfolderThatCannotBeMovedUndoesTheCommit(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		if s.kind == storagetest.Bucket {
			return
		}
		for n, killed := int64(1), true; killed; n++ {
			m := s.model(oldTable)
			p, wasKilled := s.mortal(m, "here", n)
			mortal := p.Intercept
			p.Intercept = func(op storagetest.Op, name string, do func() error) error {
				if op == storagetest.Rename && name == out+"/c" {
					return fs.ErrPermission
				}
				return mortal(op, name, do)
			}
			err := splits.run(t.Context(), p)
			if killed = wasKilled(); !killed && (!errors.Is(err, fs.ErrPermission) || !maps.Equal(m.Files(), oldTable)) {
				t.Fatalf("got %v, %q", err, m.Files())
			}
			wantHonest(t, s, m, oldTable, splits.after(oldTable))
			wantTidiedUp(t, s, m, oldTable, splits.after(oldTable))
		}
	})
}

func TestAReaderThatMayNotWriteRefusesAMixture(t *testing.T) {
	readOnly := func(op storagetest.Op, _ string, do func() error) error {
		if op == storagetest.Stat || op == storagetest.List || op == storagetest.Open {
			return do()
		}
		return fs.ErrPermission
	}
	eachSetup(t, func(t *testing.T, s setup) {
		refusals := 0
		for n, killed := int64(1), true; killed; n++ {
			var m *storagetest.Model
			m, killed, _ = s.crash(t, oldTable, splits, n)
			names, err := list(t.Context(), s.process(m, s.machine, readOnly), out)
			if strings.Contains(fmt.Sprint(err), "may write there, finishes the commit") {
				refusals++
			} else if files := visible(m); err != nil || !files.isOneOf(oldTable, splits.after(oldTable)) || !slices.Equal(names, files.inputs()) {
				t.Fatalf("killed at %d: listed %q, %v", n, names, err)
			}
		}
		if refusals == 0 {
			t.Error("no listing was refused")
		}
	})
}

func TestCredentialsForAPartOfABucket(t *testing.T) {
	s := setup{kind: storagetest.Bucket}
	p := s.process(s.model(oldTable), "here", func(_ storagetest.Op, name string, do func() error) error {
		if !strings.HasPrefix(name, out) {
			return errors.New("status 403")
		}
		return do()
	})
	check(t, splits.run(t.Context(), p))
	if got := read(t, p); !maps.Equal(got, splits.after(oldTable)) {
		t.Errorf("got %q", got)
	}
}

func TestEveryWayToNameAnInputFinishesTheCommit(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		first := s.firstMixture(t, oldTable, splits)
		for _, paths := range []string{"/data", out + "/c", out + "/c/part-00000", out + "/*/part-*", out + "/{b,c}", "/data/o*/c", out + "/c*", out + "/c/p*", "/data/**/part-00000"} {
			m, _, _ := s.crash(t, oldTable, splits, first)
			if names, err := list(t.Context(), s.other(m), paths); err != nil || !slices.Contains(names, out+"/c/part-00000") {
				t.Errorf("%s: listed %q, %v", paths, names, err)
			}
		}
	})
}

// pause runs first, holds it at its operation number n for a while, and runs second meanwhile.
// It reports whether first had that many operations.
func (s setup) pause(m *storagetest.Model, n int64, length time.Duration, first, second func(*storagetest.Process)) bool {
	var count atomic.Int64
	var both sync.WaitGroup
	resumed := make(chan struct{})
	first(s.process(m, "here", func(_ storagetest.Op, _ string, do func() error) error {
		if i := count.Add(1); i == n {
			both.Go(func() { second(s.other(m)) })
			time.Sleep(length)
			close(resumed)
		} else if i > n {
			<-resumed
		}
		return do()
	}))
	both.Wait()
	return count.Load() >= n
}

func TestTwoWriters(t *testing.T) {
	writer := func(name string, mode storage.SaveMode, subfolders ...string) job {
		return job{name, mode, subfolders, nil}
	}
	replacer := func(name, selected string, subfolders ...string) job {
		return job{name, storage.ReplaceSelected, subfolders, []string{selected}}
	}
	const some, all, fresh, add = storage.ReplaceSubfolders, storage.ReplaceAll, storage.RefuseExisting, storage.AddFiles
	for i, c := range []struct {
		title       string
		before      tree
		x, y        job
		bothSucceed bool
	}{
		{"different days", oldTable, writer("x", some, "a"), writer("y", some, "b", "c"), true},
		{"the same days", oldTable, writer("x", some, "a", "c"), writer("y", some, "a", "c"), true},
		{"days of a new folder", noTable, writer("x", some, "a", "b"), writer("y", some, "b", "c"), true},
		{"days and Overwrite", oldTable, writer("x", some, "a", "c"), writer("y", all, "a", "b"), false},
		{"Overwrite and days", oldTable, writer("x", all, "a", "b"), writer("y", some, "a", "c"), false},
		{"Overwrite twice", oldTable, writer("x", all, "a"), writer("y", all, "b"), false},
		{"a new folder twice", noTable, writer("x", fresh, "a"), writer("y", fresh, "b"), false},
		{"Append twice", flatTable, writer("x", add, ""), writer("y", add, ""), true},
		{"Append twice to a new table", noTable, writer("x", add, "y=1/m=1"), writer("y", add, "y=1/m=1", "y=1/m=2"), true},
		{"Append and ReplaceWhere", deepTable, writer("x", add, "y=0/m=1", "y=2/m=2"), replacer("y", "m=1", "y=2/m=1"), true},
		{"ReplaceWhere twice", deepTable, replacer("x", "m=1", "y=2/m=1"), replacer("y", "y=2", "y=2/m=2"), true},
	} {
		t.Run(c.title, func(t *testing.T) {
			eachOf(t, sampleOfSetups(t, i), func(t *testing.T, s setup) {
				var m *storagetest.Model
				var xErr, yErr error
				x := func(p *storagetest.Process) { xErr = c.x.run(t.Context(), p) }
				y := func(p *storagetest.Process) { yErr = c.y.run(t.Context(), p) }
				both := []tree{c.x.after(c.y.after(c.before)), c.y.after(c.x.after(c.before))}
				verify := func(how string, takenForDead bool) {
					var choices []tree
					switch {
					case xErr == nil && yErr == nil && c.x.mode != fresh:
						choices = both
					case c.bothSucceed && !takenForDead:
					case xErr != nil && yErr == nil:
						choices = []tree{c.y.after(c.before)}
					case yErr != nil && xErr == nil:
						choices = []tree{c.x.after(c.before)}
					}
					if mayHave := takenForDead && strings.Contains(fmt.Sprint(xErr), "may have"); mayHave && yErr == nil {
						choices = append(choices, both...)
					} else if mayHave {
						choices = []tree{c.x.after(c.before)}
					}
					if got := read(t, s.other(m)); !got.isOneOf(choices...) {
						t.Fatalf("%s: x returned %v, y returned %v, and the files are %q", how, xErr, yErr, got)
					}
				}
				for _, length := range []time.Duration{time.Second, 2 * time.Minute} {
					for n := int64(1); ; n++ {
						m = s.model(c.before)
						if !s.pause(m, n, length, x, y) {
							break
						}
						verify(fmt.Sprintf("paused at %d for %v", n, length), length > time.Minute && s.machine != "here")
					}
				}
				for seed := range uint64(20) {
					m = s.model(c.before)
					var mu sync.Mutex
					random := rand.New(rand.NewPCG(seed, 0))
					dawdle := func(_ storagetest.Op, _ string, do func() error) error {
						mu.Lock()
						delay := time.Duration(random.ExpFloat64() * float64(time.Millisecond))
						mu.Unlock()
						time.Sleep(delay)
						return do()
					}
					var writers sync.WaitGroup
					writers.Go(func() { x(s.process(m, "here", dawdle)) })
					writers.Go(func() { y(s.process(m, s.machine, dawdle)) })
					writers.Wait()
					verify(fmt.Sprint("seed ", seed), false)
				}
			})
		})
	}
}

func TestAPausedRunPublishesAllOrNothing(t *testing.T) {
	eachSave(t, func(t *testing.T, s setup, before tree, j job) {
		next := job{"next", storage.ReplaceSubfolders, []string{"a", "z"}, nil}
		for n := int64(1); ; n++ {
			m := s.model(before)
			var err error
			paused := s.pause(m, n, 20*time.Minute, func(p *storagetest.Process) { err = j.run(t.Context(), p) }, func(p *storagetest.Process) {
				time.Sleep(15 * time.Minute)
				if err := next.run(t.Context(), p); err != nil && s.machine != "here" {
					t.Errorf("paused at %d: the next save failed: %v", n, err)
				}
			})
			if !paused {
				return
			}
			choices := []tree{next.after(j.after(before)), j.after(next.after(before))}
			if err != nil {
				choices = append(choices, next.after(before))
			} else if s.machine == "here" && j.mode == storage.ReplaceAll {
				choices = append(choices, j.after(before)) // the exchange took the next save's staging folder
			}
			if got := read(t, s.other(m)); !got.isOneOf(choices...) {
				t.Fatalf("paused at %d: the save returned %v, and the files are %q", n, err, got)
			}
		}
	})
}

func TestAPausedRunWakesWhileItIsSwept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, j := setup{kind: storagetest.RenameOnly}, job{"new", storage.RefuseExisting, []string{"a", "b"}, nil}
		for n, woken := int64(1), true; woken; n++ {
			m := s.model(noTable)
			wake, result := make(chan struct{}), make(chan error)
			var asleep atomic.Bool
			go func() {
				result <- j.run(t.Context(), s.process(m, "here", func(op storagetest.Op, name string, do func() error) error {
					if op == storagetest.Rename && name == out || asleep.Load() {
						asleep.Store(true)
						<-wake
					}
					return do()
				}))
			}()
			time.Sleep(time.Hour)
			finish := sync.OnceValue(func() error {
				close(wake)
				return <-result
			})
			var count atomic.Int64
			sweeper := s.process(m, "there", func(_ storagetest.Op, _ string, do func() error) error {
				if count.Add(1) == n {
					_ = finish()
				}
				return do()
			})
			check(t, save(t.Context(), mounted(sweeper.FS()), "file:///data/other", storage.RefuseExisting, ""))
			woken = count.Load() >= n
			want := j.after(noTable).under(out)
			if finish() != nil {
				want = tree{}
			}
			if got := visible(m).under(out); !maps.Equal(got, want) {
				t.Fatalf("woken at %d: the save returned %v, and published %q", n, finish(), got)
			}
		}
	})
}

func TestARivalIsKilledInItsCommitAtAnyPointOfASave(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		j := job{"y", storage.ReplaceSubfolders, []string{"z"}, nil}
		for n := int64(1); ; n++ {
			m := s.model(oldTable)
			if !s.pause(m, n, time.Second, func(p *storagetest.Process) { check(t, j.run(t.Context(), p)) }, func(*storagetest.Process) {
				// It is killed as it brings in the last subfolder, however many operations it has spent on waiting.
				rival := s.process(m, "here", nil)
				usual := rival.Intercept
				rival.Intercept = func(op storagetest.Op, name string, do func() error) error {
					if op != storagetest.List && op != storagetest.Stat && (name == out+"/c" || name == out+"/c/part-00000") {
						rival.Kill()
					}
					return usual(op, name, do)
				}
				_ = splits.run(t.Context(), rival)
			}) {
				return
			}
			wantTidiedUp(t, s, m, j.after(splits.after(oldTable)))
		}
	})
}

func TestAReaderWaitsForALiveCommit(t *testing.T) {
	eachSave(t, func(t *testing.T, s setup, before tree, j job) {
		for n, paused := int64(1), true; paused; n++ {
			paused = s.pause(s.model(before), n, 5*time.Second, func(p *storagetest.Process) { check(t, j.run(t.Context(), p)) }, func(p *storagetest.Process) {
				names, err := list(t.Context(), p, out)
				if err != nil && !errors.Is(err, fs.ErrNotExist) || !slices.Equal(names, before.inputs()) && !slices.Equal(names, j.after(before).inputs()) {
					t.Errorf("paused at %d: listed %q, %v", n, names, err)
				}
			})
		}
	})
}

func TestACommitThatBeginsDuringAListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, after := setup{kind: storagetest.Bucket}, splits.after(oldTable)
		for n, killed := int64(1), true; killed; n++ {
			m := s.model(oldTable)
			writer, wasKilled := s.mortal(m, "there", n)
			save := sync.OnceFunc(func() { _ = splits.run(t.Context(), writer) })
			names, err := list(t.Context(), s.process(m, "here", func(op storagetest.Op, name string, do func() error) error {
				if op == storagetest.List && name == out+"/a" {
					save()
				}
				return do()
			}), out)
			check(t, err)
			killed = wasKilled()
			if files := visible(m); !files.isOneOf(oldTable, after) || !slices.Equal(slices.DeleteFunc(names, func(name string) bool {
				return !strings.HasPrefix(name, out+"/a/")
			}), files.under(out+"/a").inputs()) {
				t.Fatalf("killed at %d: the files are %q", n, files)
			}
		}
	})
}

// A glob that starts with a literal lists only a part of the folder, in which a commit does not show.
func TestACommitAtAnyPointOfAListingByPrefix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, added := setup{kind: storagetest.Bucket}, job{"new", storage.AddFiles, []string{"y=0/m=1", "y=1/m=1", "y=2/m=1"}, nil}
		before, after := deepTable.inputs(), added.after(deepTable).inputs()
		for _, killAt := range []int64{s.firstMixture(t, deepTable, added), math.MaxInt64} {
			for n, reached := int64(1), true; reached; n++ {
				m := s.model(deepTable)
				writer, _ := s.mortal(m, "there", killAt)
				var count atomic.Int64
				names, err := list(t.Context(), s.process(m, "here", func(_ storagetest.Op, _ string, do func() error) error {
					if count.Add(1) == n {
						time.Sleep(time.Second) // an empty _SUCCESS differs from the last only by its time
						_ = added.run(t.Context(), writer)
					}
					return do()
				}), out+"/y*")
				slices.Sort(names)
				if err != nil || !slices.Equal(names, before) && !slices.Equal(names, after) {
					t.Fatalf("a save at operation %d, killed at %d: listed %q, %v", n, killAt, names, err)
				}
				reached = count.Load() >= n
			}
		}
	})
}

func TestALongJobIsNotTakenForDead(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		ctx, m := t.Context(), s.model(oldTable)
		stores := mounted(s.process(m, "here", nil).FS())
		o, err := stores.BeginOutput(ctx, "file://"+out, storage.ReplaceSubfolders)
		check(t, err)
		parts, err := attempt(ctx, stores, o, 0, "new", splits.subfolders...)
		check(t, err)
		time.Sleep(time.Hour)
		rival := job{"rival", storage.ReplaceAll, []string{"z"}, nil}
		check(t, rival.run(ctx, s.other(m)))
		check(t, stores.CommitOutput(ctx, o, parts))
		if !maps.Equal(m.Files(), splits.after(rival.after(oldTable))) {
			t.Errorf("got %q", m.Files())
		}
	})
}

func TestCheckpointsOfDeadRunsAreRemoved(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		const unleased = "/c/hibana-checkpoints-ABCDEF/rdd-1/part"
		m := s.model(tree{unleased: "x"})
		start := func(p *storagetest.Process) (*storage.Checkpoints, string) {
			var c storage.Checkpoints
			stores := mounted(p.FS())
			check(t, c.Add(stores, "file:///c"))
			dir, _ := c.Current()
			w, err := stores.Create(t.Context(), dir.Join("rdd-1", "part"))
			check(t, err)
			check(t, w.Close())
			return &c, dir.Name
		}
		doomed := s.process(m, "here", nil)
		dead, deadDir := start(doomed)
		defer dead.Close()
		live, liveDir := start(s.process(m, "here", nil))
		doomed.Kill()
		if s.machine != "here" {
			time.Sleep(11 * time.Minute)
		}
		later, _ := start(s.other(m))
		files := tree(m.Files())
		if _, kept := files[liveDir+"/rdd-1/part"]; !kept || len(files.under(deadDir)) > 0 {
			t.Errorf("got %q", files)
		}
		check(t, errors.Join(live.Close(), later.Close()))
		if !maps.Equal(m.Files(), tree{unleased: "x"}) {
			t.Errorf("after Close: %q", m.Files())
		}
	})
}

func TestLeftoversOfTheFirstRelease(t *testing.T) {
	const staging = out + "/.hibana-staging-0badf00d-ABCDEFGHIJKLMNOP"
	with := func(files, more tree) tree {
		files = maps.Clone(files)
		maps.Copy(files, more)
		return files
	}
	overwrite := job{"new", storage.ReplaceAll, []string{""}, nil}
	eachSetup(t, func(t *testing.T, s setup) {
		ctx := t.Context()
		running := tree{staging + "/open": "", staging + "/attempt-0-X-0": "theirs"}
		for _, j := range []job{splits, overwrite} {
			m := s.model(with(oldTable, running))
			time.Sleep(24 * time.Hour)
			check(t, j.run(ctx, s.other(m)))
			if !maps.Equal(m.Files(), with(j.after(oldTable), running)) {
				t.Errorf("beside a run that may be alive: %q", m.Files())
			}
			time.Sleep(7 * 24 * time.Hour)
			check(t, j.run(ctx, s.other(m)))
			// In a bucket, nothing shows whether the files are the rest of a commit.
			if kept := len(tree(m.Files()).under(staging)) > 0; kept != (s.kind == storagetest.Bucket && j.mode != storage.ReplaceAll) {
				t.Errorf("a week later: %q", m.Files())
			}
		}
		if s.kind == storagetest.Bucket {
			return
		}
		// A later save of that release has written _SUCCESS over the hole.
		halfReplaced := with(oldTable, tree{staging + "/open": "", staging + "/old/d/part-00000": "old",
			staging + "/new/d/part-00000": "theirs", staging + "/new/_SUCCESS": ""})
		m := s.model(halfReplaced)
		time.Sleep(30 * 24 * time.Hour)
		_, readErr := list(ctx, s.other(m), out)
		for _, err := range []error{readErr, splits.run(ctx, s.other(m))} {
			if !strings.Contains(fmt.Sprint(err), "move each entry of ") || !maps.Equal(m.Files(), halfReplaced) {
				t.Errorf("got %v, %q", err, m.Files())
			}
		}
		check(t, overwrite.run(ctx, s.other(m)))
		if !maps.Equal(m.Files(), overwrite.after(oldTable)) {
			t.Errorf("after Overwrite: %q", m.Files())
		}
	})
}

func TestAPlanCannotLeadOutOfItsFolder(t *testing.T) {
	const run = ".hibana-staging-run-X"
	files := tree{"/data/neighbour": "x", out + "/.hibana-commit/" + run: "", out + "/" + run + "/work/new/_SUCCESS": "", out + "/" + run + "/work/old/x": "",
		out + "/" + run + "/work/plan": "hibana commit plan, version 1, id X\nremove \"../neighbour\"\nend\n"}
	eachSetup(t, func(t *testing.T, s setup) {
		m := s.model(files)
		if _, err := list(t.Context(), s.other(m), out); !strings.Contains(fmt.Sprint(err), "is damaged") || m.Files()["/data/neighbour"] != "x" {
			t.Errorf("got %v, %q", err, m.Files())
		}
	})
}

func TestReadingCostsOneLookForEachFolderAbove(t *testing.T) {
	files := tree{out + "/_SUCCESS": ""}
	for day := range 100 {
		files[fmt.Sprintf("%s/%d/part-00000", out, day)] = "x"
	}
	eachSetup(t, func(t *testing.T, s setup) {
		for _, paths := range []string{out, out + "/*/part-*"} {
			var looks atomic.Int64
			names, err := list(t.Context(), s.process(s.model(files), "here", func(_ storagetest.Op, name string, do func() error) error {
				if strings.Contains(name, ".hibana") {
					looks.Add(1)
				}
				return do()
			}), paths)
			if err != nil || len(names) != 100 || looks.Load() > 4 {
				t.Errorf("%s: %d files and %d looks, %v", paths, len(names), looks.Load(), err)
			}
		}
	})
}
