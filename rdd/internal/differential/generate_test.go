package differential

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxRows       = 6000
	maxPartitions = 24
	maxSteps      = 9
)

// A trial is a pipeline with the model's tables for its steps and checks for its actions.
type trial struct {
	pipeline
	tables []table
	checks []check
}

type generator struct {
	trial
	*rand.Rand
	// portable keeps to what Spark specifies too. Hibana alone fixes the order in which values are
	// combined, and gives a sort exactly the partitions asked for.
	portable bool
}

// generate returns n trials, starting at a seed. Operations take turns at being sure of a place.
func generate(first uint64, n int, portable bool) []trial {
	trials := make([]trial, n)
	for i := range trials {
		seed := first + uint64(i)
		r := rand.New(rand.NewPCG(seed, 0))
		g := generator{Rand: r, portable: portable}
		for !g.build(int(seed % uint64(len(transformations)))) {
			g.trial = trial{}
		}
		g.Seed = seed
		g.observe(actions[seed%uint64(len(actions))])
		trials[i] = g.trial
	}
	return trials
}

// slicings returns trials that show the partitions of Parallelize and then of Coalesce, which a
// random pipeline seldom has in a specified arrangement.
func slicings() (trials []trial) {
	for _, records := range []int{0, 2, 10, 37} {
		for _, n := range [][2]int{{1, 3}, {3, 2}, {4, 4}, {7, 3}, {11, 4}, {13, 8}} {
			source := step{Op: "Context.Parallelize", N: n[0], Name: fmt.Sprint("source", len(trials))}
			for i := range records {
				source.Data = append(source.Data, int64(i))
			}
			merged := step{Op: "RDD.Coalesce", In: []int{0}, N: n[1], Name: fmt.Sprint("merged", len(trials))}
			sliced := *parallelize(&source, nil)
			t := trial{pipeline: pipeline{Steps: []step{source, merged}}, tables: []table{sliced, *coalesce(&merged, []table{sliced})}}
			t.show(0)
			t.show(1)
			trials = append(trials, t)
		}
	}
	return trials
}

// build adds random steps, and reports whether the required one found its place among them.
func (g *generator) build(required int) bool {
	before, after := g.IntN(5), g.IntN(4)
	for len(g.Steps) < before || !g.add(transformations[required]) {
		if len(g.Steps) >= maxSteps {
			return false
		}
		g.addAny()
	}
	for range after {
		g.addAny()
	}
	return true
}

func (g *generator) addAny() {
	for !g.add(pick(g, transformations...)) {
	}
}

// add tries a transformation with a few choices of inputs and arguments.
func (g *generator) add(op transformation) bool {
	for range 4 {
		s, in, ok := g.newStep(op.op, op.inputs)
		if !ok {
			return false
		}
		if t := op.model(&s, in); t != nil && g.acceptable(*t, in) {
			t.placed = t.placed || len(t.parts) == 1
			g.Steps, g.tables = append(g.Steps, s), append(g.tables, *t)
			return true
		}
	}
	return false
}

func (g *generator) acceptable(t table, in []table) bool {
	if len(in) == 2 { // whether two sorts have equal partitioners depends on their samples
		if a, b := in[0].partitioner, in[1].partitioner; a.kind == ranged && b.kind == ranged && a.n == b.n && a != b {
			return false
		}
	}
	rows := len(t.rows())
	return rows <= maxRows && len(t.parts) <= maxPartitions && (rows > 0 || g.IntN(8) == 0) && (!g.portable || !t.fewKeys)
}

func (g *generator) newStep(op, inputs string) (s step, in []table, ok bool) {
	s = step{
		Op: op, N: pick(g, 0, 0, 0, 0, 1, 2, 3, 3, 3, 4, 7, 11), Modulo: g.IntN(2) == 0, Flag: g.IntN(2) == 0,
		A: 1 + g.Int64N(prime), B: g.Int64N(prime), M: pick[int64](g, 1, 4, 20, 20, 100, 100, 5000, domain),
		Count: pick(g, 0, 1, 3, 4, 5, 6, 50), InOrder: !g.portable, Placed: true,
	}
	s.Name = fmt.Sprintf("s%x", g.Uint64())
	if inputs == "" {
		s.Data = make([]int64, g.IntN(pick(g, 4, 40, 40, 300, 300, 300, 3000)))
		for i := range s.Data {
			s.Data[i] = g.Int64N(max(s.M, 20))
		}
	}
	for i, kind := range inputs {
		var candidates []int
		for j, t := range g.tables {
			if kind == 'd' || t.pairs == (kind == 'p') {
				candidates = append(candidates, j)
			}
		}
		if len(candidates) == 0 {
			return step{}, nil, false
		}
		chosen := pick(g, candidates...)
		if i == 0 && g.IntN(4) > 0 { // for long chains
			chosen = candidates[len(candidates)-1]
		}
		t := g.tables[chosen]
		s.In, in = append(s.In, chosen), append(in, t)
		s.InOrder, s.Placed = s.InOrder && t.order == inOrder, s.Placed && t.placed
	}
	return s, in, true
}

// observe adds the required action if it applies, another at random, and one for each step that
// no other reads, so that every step bears on a result.
func (g *generator) observe(required action) {
	g.addAction(required)
	g.addAction(pick(g, actions...))
	for i := range g.Steps {
		if !slices.ContainsFunc(g.Steps, func(s step) bool { return slices.Contains(s.In, i) }) {
			g.show(i)
		}
	}
}

func (g *generator) addAction(a action) {
	if s, in, ok := g.newStep(a.op, a.input); ok {
		g.checks = append(g.checks, a.expect(&s, in[0]))
		g.Actions = append(g.Actions, s)
	}
}

// show adds an action that returns a step's partitions.
func (t *trial) show(i int) {
	t.Actions, t.checks = append(t.Actions, step{Op: glom.op, In: []int{i}}), append(t.checks, t.tables[i].matches)
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// in returns the pipeline set to keep its files in dir, and writes those that it reads.
func (p pipeline) in(dir string) (pipeline, error) {
	p.Steps, p.Actions = slices.Clone(p.Steps), slices.Clone(p.Actions)
	for i := range p.Actions {
		p.Actions[i].Dir = dir
	}
	var err error
	for i := range p.Steps {
		s := &p.Steps[i]
		s.Dir = dir
		switch strings.TrimPrefix(s.Op, "Context.") {
		case "TextFile":
			err = errors.Join(err, os.WriteFile(s.path(), textOf(s.Data), 0o644))
		case "AddFile":
			err = errors.Join(err, os.WriteFile(s.path(), textOf([]int64{s.B}), 0o644))
		case "WholeTextFiles", "BinaryFiles", "BinaryRecords":
			err = errors.Join(err, os.Mkdir(s.path(), 0o755))
			for j, numbers := range slice(s.Data, inputFiles) {
				err = errors.Join(err, os.WriteFile(filepath.Join(s.path(), fmt.Sprint(j)), textOf(numbers), 0o644))
			}
		}
	}
	return p, err
}

// verify returns how an engine's outcome departs from the model.
func (t trial) verify(got outcome) error {
	if got.Err != "" {
		return errors.New(got.Err)
	}
	if len(got.Shapes) != len(t.tables) || len(got.Results) != len(t.checks) {
		return fmt.Errorf("%d shapes and %d results, want %d and %d", len(got.Shapes), len(got.Results), len(t.tables), len(t.checks))
	}
	for i, want := range t.tables {
		if s := got.Shapes[i]; s.Partitions != len(want.parts) || !slices.Equal(s.Shuffled, want.shuffled) {
			return fmt.Errorf("step %d, %s: %d partitions and inputs shuffled %v, want %d and %v",
				i, t.Steps[i].Op, s.Partitions, s.Shuffled, len(want.parts), want.shuffled)
		}
	}
	for i, check := range t.checks {
		if err := check(got.Results[i]); err != nil {
			return fmt.Errorf("%s of step %d: %w", t.Actions[i].Op, t.Actions[i].In[0], err)
		}
	}
	return nil
}
