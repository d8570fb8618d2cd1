//go:build cluster && linux

package main

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/rpc"
)

// testKeys runs an application in each deploy mode, and looks at every process of the cluster.
func testKeys(c *testCluster) {
	c.startMaster()
	worker, here, there := c.startWorker(1, 3), c.gate("here"), c.gate("there")
	flags := []string{"--total-executor-cores", "1", "--conf", "spark.ui.enabled=false", "--verbose"}
	client := c.submit(slices.Concat(flags, []string{c.job, here.step})...)
	follower := c.submit(slices.Concat(flags, []string{"--deploy-mode", "cluster", c.job, "pid", there.step})...)
	first, second := here.await(1)[0], there.await(1)[0]
	holders := map[string][]int{
		c.path("config/hibana/secret"): {c.master.cmd.Process.Pid, worker.cmd.Process.Pid},
		keyFileOf(first):               {first, client.cmd.Process.Pid},
		keyFileOf(second):              {second, ct.Must(strconv.Atoi(follower.says(`^pid (\d+)$`)))},
	}

	page := c.master.says(`ui=http://([^/]+)`)
	var public []string
	for own, pids := range holders {
		for _, pid := range pids {
			public = append(public, procFile(pid, "cmdline"), procFile(pid, "environ"))
			ports := slices.DeleteFunc(c.listeners(pid), func(address string) bool { return address == page })
			if len(ports) != 1 {
				c.t.Fatalf("process %d listens on %v", pid, ports)
			}
			anonymous := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
			if answers(&http.Client{Transport: anonymous}, ports[0]) {
				c.t.Errorf("process %d answers a peer without a key", pid)
			}
			for file := range holders {
				if got := answers(ct.Must(rpc.NewClient(ct.Must(rpc.ReadKeyFile(file)))).Control, ports[0]); got != (file == own) {
					c.t.Errorf("process %d, whose key is %s, answers %s: %v", pid, own, file, got)
				}
			}
		}
	}

	keys := map[string]string{}
	for file := range holders {
		keys[file] = string(ct.Must(rpc.ReadKeyFile(file))) // which refuses a file that others can read
	}
	here.open()
	there.open()
	public = append(public, client.exits(0).output(), follower.exits(0).output(), c.master.output(), worker.output())
	for _, kept := range append(ct.Must(filepath.Glob(c.path("worker1/hibana-apps/*/*/std*"))), c.path("master/hibana-master.json")) {
		public = append(public, string(ct.Must(os.ReadFile(kept))))
	}
	for file, key := range keys {
		if strings.Contains(strings.Join(public, "\n"), key) {
			c.t.Errorf("the key in %s is on a command line, in an environment, in a log or on record", file)
		}
	}
}

func answers(client *http.Client, address string) bool {
	defer client.CloseIdleConnections()
	response, err := client.Get(rpc.URL(address))
	if err == nil {
		response.Body.Close()
	}
	return err == nil
}

func procFile(pid int, name string) string {
	return string(ct.Must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))))
}

func keyFileOf(executor int) string {
	_, rest, _ := strings.Cut(procFile(executor, "environ"), `"KeyFile":"`)
	file, _, _ := strings.Cut(rest, `"`)
	return file
}

// listeners returns the ports of a process as host:port, and requires them to be on 127.0.0.1.
func (m *machine) listeners(pid int) (addresses []string) {
	const listening, loopback = "0A", "0100007F"
	own := map[string]bool{}
	for _, descriptor := range ct.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		target, _ := os.Readlink(descriptor) // it may have been closed
		own[target] = true
	}
	tcp6, _ := os.ReadFile("/proc/net/tcp6") // a machine may have no IPv6
	for line := range strings.Lines(procFile(pid, "net/tcp") + string(tcp6)) {
		if fields := strings.Fields(line); fields[3] == listening && own["socket:["+fields[9]+"]"] {
			host, port, _ := strings.Cut(fields[1], ":")
			if host != loopback {
				m.t.Fatalf("process %d listens on %s", pid, fields[1])
			}
			addresses = append(addresses, fmt.Sprint("127.0.0.1:", ct.Must(strconv.ParseUint(port, 16, 16))))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses) // the table changes while it is read
}
