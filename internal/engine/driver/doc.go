// Package driver feeds the scheduler what actions ask for and what executors report, and carries out its decisions.
//
// No goroutine is set aside for this. Whoever has news takes the driver's lock, tells the scheduler, and notes the work that
// follows in two lanes: orders for executors, and events for listeners. It then lets go of the lock and does that
// work, so a task that ends launches the next without waking anyone.
//
// Only bookkeeping happens under the lock. User code, I/O and marshalling happen in the lanes, or on the goroutine
// of the action that they belong to.
//
// A [Backend] stands for the executors. Package local has one in this process. Package remote has a cluster's, with
// package membership for those that come and go, and package allocation for how many to ask for.
// Package audit has the checks that package rddtest puts around local tasks.
package driver
