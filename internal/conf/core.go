package conf

import (
	"path/filepath"
	"slices"
)

// Settings of every application. Those that Spark lacks start with "hibana.".
var (
	AppName = declare("spark.app.name", "", text,
		"The application's name. Default: the program's file name.")
	Master = declare("spark.master", "local[*]", text,
		"Where tasks run.")
	DefaultParallelism = declare("spark.default.parallelism", "", atLeast(1),
		"Partitions of Parallelize, Range and shuffles. Default: the cores for the first two, the widest input for shuffles.")
	ExecutorMemory = declare("spark.executor.memory", "", processMemory,
		"Memory limit of an executor, and of the program in local mode. Default: 1g on a cluster; in local mode, half of the machine or cgroup.")
	ExecutorCores = declare("spark.executor.cores", "", atLeast(1),
		"Cores of an executor, each of which runs a task unless spark.task.cpus is more than 1. Default: all of a standalone worker's cores; 1 on YARN and Kubernetes.")
	MaxResultSize = declare("spark.driver.maxResultSize", "1g", sizeLimit,
		"The most that one action may gather on the driver. For one that merges results as they come, such as Aggregate, it bounds each. 0 or -1 is no limit.")
	LocalDir = declare("spark.local.dir", "", folders,
		"Folders, separated by commas, over which shuffle, spill and cache files are spread. Executors of a standalone cluster or YARN use their machine's instead. Default: the system's temporary folder.").withWarning(foldersWarning)
	SpillThreshold = declare("hibana.shuffle.spillThreshold", "", size(1),
		"Bytes that one shuffle buffer holds before it spills. Default: derived from the memory limit and the cores.")
	IdleShuffleLimit = declare("hibana.shuffle.maxIdleBytes", "4g", size(0),
		"Shuffle output that no running action needs is kept for later ones up to this size; the oldest goes first.")
	MaxLineLength = declare("hibana.files.maxLineLength", "256m", size(1),
		"The longest line or record that a text source accepts.")
	SplitSize = declare("spark.files.maxPartitionBytes", "", size(1),
		"The most of a file that one task reads. Default: the file system's block size, 32m for local files.")
)

// folders reads a list of folders. The first release took the whole value as one, and so does this
// where it looks like one: an absolute path whose later parts are not, such as /data/a,b/tmp.
func folders(s string) ([]string, error) {
	if foldersWarning(s) != "" {
		return []string{s}, nil
	}
	return list(s)
}

func foldersWarning(s string) string {
	parts, _ := list(s)
	if len(parts) > 1 && filepath.IsAbs(parts[0]) && !slices.ContainsFunc(parts[1:], filepath.IsAbs) {
		return "is taken as one folder with a comma in its name; to give several, make each path absolute"
	}
	return ""
}
