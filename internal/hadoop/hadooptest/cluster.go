// Package hadooptest drives the cluster that scripts/hadoop/cluster.sh starts.
package hadooptest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Hosts each have a DataNode and a NodeManager.
var Hosts = []string{"127.0.0.2", "127.0.0.3", "127.0.0.4"}

// Dir returns the folder that holds the daemons' files.
func Dir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("HIBANA_TEST_HADOOP")
	if dir == "" {
		t.Fatal(`no Hadoop cluster: run "make test-hadoop", or export what "make hadoop-up" prints`)
	}
	return dir
}

// Control runs a command of scripts/hadoop/Control.java.
func Control(t testing.TB, words ...string) {
	t.Helper()
	conn, err := net.Dial("unix", filepath.Join(Dir(t), "control"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, strings.Join(words, "\t"))
	if reply, err := io.ReadAll(conn); string(reply) != "ok" {
		t.Fatalf("%q: %s %v", words, reply, err)
	}
}

// Folder returns the name of an HDFS folder that does not exist yet.
func Folder(t testing.TB) string {
	return "/test/" + t.Name() + "-" + rand.Text()[:6]
}

// Put writes a file with Hadoop's own client. Options are for `hdfs dfs`, such as -Ddfs.replication=1.
func Put(t testing.TB, name string, data []byte, options ...string) {
	t.Helper()
	local := filepath.Join(t.TempDir(), "put")
	if err := os.WriteFile(local, data, 0o600); err != nil {
		t.Fatal(err)
	}
	Control(t, "dfs", "-mkdir", "-p", filepath.Dir(name))
	Control(t, append(append([]string{"dfs", "-Dfs.hdfs.impl.disable.cache=true"}, options...), "-put", "-f", local, name)...)
}

// Get reads the files that match a pattern, in order, with Hadoop's own client.
func Get(t testing.TB, pattern string) []byte {
	t.Helper()
	local := filepath.Join(t.TempDir(), "got")
	Control(t, "dfs", "-getmerge", pattern, local)
	data, err := os.ReadFile(local)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// StopDataNode stops the DataNode on a host until the test ends.
func StopDataNode(t testing.TB, host string) {
	t.Helper()
	Control(t, "stop-datanode", host)
	t.Cleanup(func() { Control(t, "start-datanode", host) })
}

// ContainerPID returns the process of an application's running container, given the end of its id.
func ContainerPID(t testing.TB, application, suffix string) int {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(Dir(t), "local-*", "nmPrivate", application, "*"+suffix, "*.pid"))
	if len(files) != 1 {
		t.Fatalf("%s has %d containers that end in %s", application, len(files), suffix)
	}
	text, _ := os.ReadFile(files[0])
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

// Await waits until done reports true.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// LoneNameNode returns the address of a second file system, which has no high availability and
// encrypts the transfer of data. The first call starts it.
func LoneNameNode(t testing.TB) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "address")
	Control(t, "lone-namenode", file)
	address, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(address)
}

// MakeHome makes a folder that belongs to a user.
func MakeHome(t testing.TB, dir, user string) {
	t.Helper()
	Control(t, "dfs", "-mkdir", "-p", dir)
	Control(t, "dfs", "-chown", user, dir)
}
