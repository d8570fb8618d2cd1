package differential

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A row is a key and a value, both in [0, domain). The rows of an RDD that has no keys have key 0.
type row = [2]int64

const (
	key, value = 0, 1

	prime  = 1009
	domain = (prime - 1) * prime
)

// errEmpty stands for the failure of an action that needs at least one record.
var errEmpty = row{-1, -1}

// A pipeline builds a dataset at each step, then runs actions on some of them.
type pipeline struct {
	Seed           uint64
	Steps, Actions []step
}

// A step is an operation with its arguments. Each operation uses the fields that it needs.
type step struct {
	// Op names the operations of package rdd that the step covers, joined by "+".
	Op string
	// In holds the indexes of the steps that it reads.
	In []int
	// N is a number of partitions, or 0 for the default. Modulo asks for that custom partitioner.
	N      int
	Modulo bool
	// Flag means descending, with replacement, keep the partitioner or broadcast the right side.
	Flag    bool
	A, B, M int64
	Count   int
	Data    []int64
	// Copies is how many numbers a stress makes of each row.
	Copies int64 `json:"-"`
	// InOrder lets the step's functions depend on the order of records, and Placed on which
	// partition holds them.
	InOrder, Placed bool
	// Name is unique among all steps, and Dir is set for a run.
	Name, Dir string
}

func (s step) path() string { return filepath.Join(s.Dir, s.Name) }

// The functions that steps pass to operations. Pipelines.scala has the same.

func (s step) f(x int64) int64 { return (s.A*x + s.B) % s.M }

func (s step) keep(x int64) bool { return (s.A*x+s.B)%7 < int64(s.Count) }

func (s step) expand(x int64) []int64 { return []int64{s.f(x), s.f(x + 1)}[:x%3] }

func mix(a, b int64) int64 { return (31*a + 7*b + 1) % domain }

// combine is associative, and 0 is its identity. For a step in order it is not commutative: it
// composes the linear functions modulo prime that a and b encode.
func (s step) combine(a, b int64) int64 {
	if !s.InOrder {
		return (a + b) % domain
	}
	slopeA, slopeB := a/prime+1, b/prime+1
	return (slopeA*slopeB%prime-1)*prime + (a%prime*slopeB+b%prime)%prime
}

func (s step) fold(values []int64) (total int64) {
	for _, v := range values {
		total = s.combine(total, v)
	}
	return total
}

func (s step) digest(values []int64) int64 { return mix(s.fold(values), int64(len(values))) }

// An outcome is what an engine made of a pipeline: a shape for each step, and for each action
// some rows in partitions.
type outcome struct {
	Shapes  []shape
	Results [][][]row
	Err     string
}

type shape struct {
	Partitions int
	// Shuffled says of each input whether the step reads it through a shuffle.
	Shuffled []bool
}

func (s step) String() string {
	return fmt.Sprintf("%s%v N=%d Modulo=%t Flag=%t A=%d B=%d M=%d Count=%d InOrder=%t Placed=%t Data=%s",
		s.Op, s.In, s.N, s.Modulo, s.Flag, s.A, s.B, s.M, s.Count, s.InOrder, s.Placed, brief(s.Data))
}

func (p pipeline) String() string {
	var b strings.Builder
	for i, s := range p.Steps {
		fmt.Fprintf(&b, "  %d: %v\n", i, s)
	}
	for _, s := range p.Actions {
		fmt.Fprintf(&b, "  action: %v\n", s)
	}
	return b.String()
}

func brief[T any](items []T) string {
	const shown = 12
	if len(items) > shown {
		return fmt.Sprintf("%v and %d more", items[:shown], len(items)-shown)
	}
	return fmt.Sprint(items)
}
