// Package check finds the mistakes in a Hibana program that the compiler accepts.
//
// A task function is one that the program hands to an operation such as Map, and that tasks therefore run.
// Job code is what only the driver runs: the function given to rdd.Main, and any that takes a Context or an RDD.
//
// The package walks each function once and writes a [Summary]: which memory of its parameters, of the variables
// that it captures and of package-level variables it reads and writes. A call is understood from the summary of
// the function that it calls, which may come from another package. The summary of each task function is then held
// against the [Role] that its operation gives it.
//
// A wrong finding costs more than a missed one, since rddtest sees at run time much of what is missed here. So two
// names are taken for the same memory only if they are on every path through the function, and a call of an
// unknown function is taken to change nothing.
//
// It needs only syntax and types, so that the shell can use it without the analysis framework.
package check
