package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// simulatedShuffles are the shapes that ./simulation runs. The first has a partition for each 128 MiB, as files give.
var simulatedShuffles = []struct {
	partitions   int
	compressible bool
}{{745_000, false}, {100_000, false}, {100_000, true}}

var (
	gigabytes = formatted("%.0f GB", 1e-9)
	terabytes = formatted("%.1f TB", 1e-12)
	millions  = formatted("%.0f million", 1e-6)
	whole     = formatted("%.0f", 1)
)

func simulationSuite(b *bench) {
	binary, err := b.buildTest("./bench/simulation", "-tags", "simulation")
	if err != nil {
		b.record("building the simulation", unmeasured, err)
		return
	}
	t := newTable("Maps and reducers", "Records", "Requests", "Over the network", "Mean request", "Floor",
		"Indexes", "Frames' headers", "Table for each executor", "Driver's memory", "Floor")
	for _, s := range simulatedShuffles {
		figure := b.simulate(binary, "TestShuffle", fmt.Sprint("-partitions=", s.partitions), fmt.Sprint("-compressible=", s.compressible))
		records, mean, size := "random", figure("network bytes")/figure("requests"), formatted("%.2f MiB", 1.0/mib)
		if s.compressible {
			records = "text"
		}
		t.add(fmt.Sprint(s.partitions), records, millions(figure("requests")), terabytes(figure("network bytes")), size(mean), b.atLeast(mean, mib, size),
			gigabytes(figure("index bytes")), terabytes(figure("header bytes")), megabytes(figure("table bytes")),
			megabytes(figure("driver memory")), b.atMost(figure("driver memory"), 1e9, megabytes))
	}
	t.print("A simulated shuffle of 100 TB", "Simulated: the engine's own code on a virtual clock and network, for 1,000 executors of 8 cores. docs/shuffle.md has the method.")

	figure := b.simulate(binary, "TestSlowPeer")
	ratio := figure("slow seconds") / figure("even seconds")
	t = newTable("Requests in flight from an executor", "Even peers", "One slow peer", "Slow ÷ even", "Floor")
	t.add(whole(figure("connections")), duration(figure("even seconds")), duration(figure("slow seconds")), times(ratio), b.atMost(ratio, 1.1, times))
	t.print("A simulated slow peer", "Simulated: one core reads its 12.5 GB from 1,000 executors. The slow one answers each request 10 s late.")
}

// simulate runs one of the simulation's tests, and returns a way to look up the figures that it printed.
func (b *bench) simulate(binary, test string, flags ...string) func(name string) float64 {
	m, output, err := timeProcess(b.goCommand(binary, append([]string{"-test.run", test}, flags...)...))
	b.record(fmt.Sprint("simulation ", test, flags), m, err)
	return func(name string) float64 {
		for line := range strings.Lines(output) {
			if text, found := strings.CutPrefix(line, name+" = "); found {
				if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
					return value
				}
			}
		}
		return math.NaN()
	}
}
