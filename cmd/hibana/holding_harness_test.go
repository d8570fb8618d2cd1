//go:build (cluster || hadoop) && linux

package main

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

const holdingPartitions, holdingResult = 8, "100000 records: 5000050000"

// holding is a run of clusterjob's step "hold" whose only reduce task waits at a gate, before it has read anything.
// Each executor has map output and cached blocks.
type holding struct {
	m      *machine
	name   string
	driver *command
	gate   gate
	// busy is the process of the reduce task, and idle another executor's, if there is one.
	busy, idle int
}

func startHolding(m *machine, name string, executors int, submit func(step string) *command) holding {
	m.t.Helper()
	h := holding{m: m, name: name, gate: m.gate(name + "/gate")}
	h.driver = submit(fmt.Sprintf("hold=%s,%d", m.path(name), executors))
	h.busy = h.gate.await(1)[0]
	for _, entry := range ct.Must(os.ReadDir(m.path(name + "/executors"))) {
		if pid := ct.Must(strconv.Atoi(entry.Name())); pid != h.busy {
			h.idle = pid
		}
	}
	return h
}

// finish opens the gate, and returns how many partitions of each kind were computed in all.
func (h holding) finish() map[string]int {
	h.m.t.Helper()
	h.gate.open()
	h.driver.exits(0).prints(holdingResult)
	computed := map[string]int{}
	for _, entry := range ct.Must(os.ReadDir(h.m.path(h.name))) {
		if kind, _, ok := strings.Cut(entry.Name(), "-"); ok {
			computed[kind]++
		}
	}
	return computed
}

func (h holding) finishesWithNothingRepeated() {
	h.m.t.Helper()
	got, want := h.finish(), map[string]int{"cache": holdingPartitions, "map": holdingPartitions, "reduce": 1}
	if !maps.Equal(got, want) || strings.Contains(h.driver.output(), "executor left before") || strings.Contains(h.driver.output(), "lost an executor") {
		h.m.t.Errorf("%s: computed %v, want %v and no loss", h.name, got, want)
	}
}
