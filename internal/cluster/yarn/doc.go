// Package yarn runs applications on Hadoop YARN.
//
// A client stages the program on HDFS and submits it. YARN starts that program as the
// ApplicationMaster, which asks for containers and starts the program in them as executors. The
// driver steers it over one stream: from the submitting machine in client mode, and as its child
// process in cluster mode, where the driver's exit status is thus known whatever ends it.
package yarn
