package rdd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/engine/operator"
)

// Option adjusts an operation. An option that does not apply where it is passed is an error.
// Of two options of one kind, the later counts.
type Option struct {
	kind  optionKind
	value any
	err   error
}

// optionKind is the name of the function that makes an option.
type optionKind string

const (
	partitionsOption      optionKind = "Partitions"
	descendingOption      optionKind = "Descending"
	replicasOption        optionKind = "Replicas"
	partitionWithOption   optionKind = "PartitionWith"
	keepPartitionerOption optionKind = "KeepPartitioner"
	broadcastRightOption  optionKind = "BroadcastRight"
	sortValuesByOption    optionKind = "SortValuesBy"
)

// Partitions sets the number of partitions of the result. On a keyed operation it means
// [HashPartitioner](n), and on a file source it is the least number of splits wanted.
func Partitions(n int) Option { return Option{partitionsOption, n, operator.CheckPartitions(n)} }

// Descending reverses a sort, or the order of [SortValuesBy]. Equal keys keep their order.
func Descending() Option { return Option{kind: descendingOption} }

// Replicas has Persist keep each partition on n executors, or on as many as there are.
func Replicas(n int) Option {
	o := Option{kind: replicasOption, value: n}
	if n < 1 {
		o.err = fmt.Errorf("the number of replicas must be at least 1, not %d", n)
	}
	return o
}

// KeepPartitioner promises that the function of MapPartitions or ZipPartitions leaves each key in its partition.
func KeepPartitioner() Option { return Option{kind: keepPartitionerOption} }

// options are those passed to one call.
type options []Option

// allow returns an error if an option is invalid or is not of one of the kinds.
func (opts options) allow(kinds ...optionKind) error {
	for _, o := range opts {
		switch {
		case o.kind == "":
			return errors.New("an Option is the zero value")
		case !slices.Contains(kinds, o.kind):
			names := make([]string, len(kinds))
			for i, kind := range kinds {
				names[i] = string(kind)
			}
			if len(names) == 0 {
				names = []string{"none"}
			}
			return fmt.Errorf("the option %s does not apply here; the options are: %s", o.kind, strings.Join(names, ", "))
		case o.err != nil:
			return fmt.Errorf("%s: %w", o.kind, o.err)
		}
	}
	return nil
}

// find returns the value of the last option of a kind, and whether there is one.
func (opts options) find(kind optionKind) (value any, given bool) {
	for _, o := range slices.Backward(opts) {
		if o.kind == kind {
			return o.value, true
		}
	}
	return nil, false
}

func (opts options) has(kind optionKind) bool {
	_, given := opts.find(kind)
	return given
}

// number returns the value of an option that holds an int, or 0.
func (opts options) number(kind optionKind) int {
	value, _ := opts.find(kind)
	n, _ := value.(int)
	return n
}
