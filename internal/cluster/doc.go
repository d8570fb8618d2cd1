// Package cluster says where executors come from. Hibana schedules tasks itself; a cluster manager only starts and stops
// processes.
//
// Packages local, standalone, yarn and kubernetes are the managers, managers picks one by the master URL, and submit takes
// a program to a cluster. It may import anything but the engine, rdd and the shell.
package cluster
