// Package rdd is Apache Spark Core's programming model in Go: typed, lazy, partitioned
// collections that run on one machine or on a cluster.
//
// A program opens a [Context], usually through [Main], builds an [RDD] or a [PairRDD] from a source
// and transformations, and calls an action to run them.
//
// # Laziness and errors
//
// Transformations run nothing and return no error. A bad argument, path, option or type is reported
// by the first action, with the file and line that built the RDD. Actions may be called from several
// goroutines, and stop promptly when their context is cancelled. A panic or an error in a user
// function comes back as a [*TaskError].
//
// An input iterator is single-use. If it fails, it unwinds the user's function: deferred calls run, the
// code after the loop does not, and recovering does not save the task.
//
// # Ownership
//
// Inputs are read-only, and a value once emitted must not be changed. The exception is the first
// argument of a reduce, add or merge function, which may be changed and returned. Functions run
// concurrently and may run again. What a function captures must not change while its RDD can still be
// computed, and package-level variables do not travel to executors.
//
// # Records and keys
//
// Records need no registration. Unexported fields, pointers, slices, maps and interface values survive a
// shuffle or the cache; pointer sharing does not. Funcs, channels and cycles fail the task.
//
// Keys are equal and ordered by content: numbers, strings and bools, arrays and structs field by field,
// [time.Time] by instant and [net/netip.Addr] by address. All NaNs are one key and sort last; 0 and -0
// are one key. Pointers, maps and interfaces are refused as keys. The same rule, extended to slices, is
// the natural order that SortBy, Distinct, Subtract, Intersection, Min, Max and Top use.
//
// # Results
//
// The same program, input and settings give the same result, bit for bit, whatever the timing or
// failures. A key's values arrive in the order of their partitions, then in the order they were emitted.
// The order of keys within a hash partition is unspecified.
package rdd
