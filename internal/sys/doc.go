// Package sys holds no code. The packages under it are small services of the operating system, the processor and the Go
// runtime: scratch folders, open files, process groups, prefetching, archives, printable text, mailboxes, rotated logs, and
// the module's own source and version.
//
// They may import conf, task and rpc.
package sys
