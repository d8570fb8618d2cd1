//go:build hadoop && linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
)

// A ticket must last until its job is submitted, and a job's first tokens until its ApplicationMaster runs.
// Tokens that nobody renews last ten seconds; see scripts/hadoop/kerberos.xml.
const (
	ticketLife = 15 * time.Second
	tokenLimit = 25 * time.Second
)

// secureJob is a job of a user of its own, which sorts a file twice and stops halfway through each sort.
type secureJob struct {
	// login is "ticket", "keytab" or "proxy".
	mode, login string

	u             *hadoopUser
	user          hadooptest.User
	driver        *command
	id            string
	first, second gate
}

// newSecureUser returns a user who has a home folder, and no ticket yet in the file "cache".
func newSecureUser(t *testing.T, job, name string) *hadoopUser {
	m := newMachine(t)
	m.env = append(m.env, kerberos.CacheEnv+"="+m.path("cache"))
	u := newHadoopUserNamed(&testCluster{machine: m, port: "0", job: job}, name)
	hadooptest.MakeHome(t, u.dir, name)
	return u
}

// withoutTickets keeps containers from any ticket that this machine's own user may have.
func withoutTickets(u *hadoopUser) (flags []string) {
	for _, prefix := range []string{"spark.executorEnv.", "spark.yarn.appMasterEnv."} {
		for _, name := range []string{kerberos.CacheEnv, kerberos.ConfigEnv} {
			flags = append(flags, "-c", prefix+name+"="+u.path("absent"))
		}
	}
	return flags
}

func (j *secureJob) prepare(t *testing.T, job string, input []byte) {
	j.user = hadooptest.NewUser(t, hadooptest.Realm, "-allow_renewable", "-maxlife", fmt.Sprint(ticketLife.Seconds(), " seconds"))
	j.u = newSecureUser(t, job, j.user.Name)
	j.first, j.second = j.u.gate("first"), j.u.gate("second")
	hadooptest.Put(t, j.u.dir+"/in", input)
}

// start returns once the job's executor has files half written.
func (j *secureJob) start() {
	flags := append(withoutTickets(j.u), "--deploy-mode", j.mode, "--num-executors", "1", "-c", "spark.hadoop.dfs.replication=1")
	switch j.login {
	case "ticket":
		j.user.Kinit(j.u.t, j.u.path("cache"))
	case "keytab":
		flags = append(flags, "--principal", j.user.Principal, "--keytab", j.user.Keytab)
	case "proxy":
		flags = append(flags, "--keytab", hadooptest.KDCFile(j.u.t, "oozie.keytab"), "--proxy-user", j.user.Name)
	}
	j.driver = j.u.submit(append(flags, j.u.job, "sort=in,one,"+j.first.dir(), "sort=in,two,"+j.second.dir())...)
	j.id = j.driver.says(applicationID)
	j.first.await(1)
}

func (j *secureJob) checkCredentials(t *testing.T) {
	staged := slices.Contains(j.u.list(".hibanaStaging/"+j.id), "keytab")
	if want := j.mode == "cluster" && j.login == "keytab"; staged != want {
		t.Errorf("the keytab is staged: %v, want %v", staged, want)
	}
	executor := j.first.await(1)[0]
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/cwd/.hibana/keytab", executor)); err == nil {
		t.Error("an executor has the keytab")
	}
	tokens := ct.Must(ipc.ParseTokens(ct.Must(os.ReadFile(variable(executor, hadoop.TokenFileEnv)))))
	if len(tokens) != 1 || tokens[0].Kind != ipc.NameNodeToken || tokens[0].Service != "ha-hdfs:hibana" {
		t.Errorf("an executor has %d tokens, want one for HDFS", len(tokens))
	}
}

// finish has the first executor end one sort, and its replacement the other.
func (j *secureJob) finish(t *testing.T, sorted []byte) {
	j.u.t = t
	j.checkCredentials(t)
	j.first.open()
	j.u.check(syscall.Kill(j.second.await(1)[0], syscall.SIGKILL))
	j.second.await(2)
	j.second.open()
	j.driver.exits(0)
	j.u.wantOutput("one", 4, sorted)
	j.u.wantOutput("two", 4, sorted)

	j.user.Kinit(t, j.u.path("cache"))
	status := j.u.submit("--status", j.id).exits(0)
	status.says(`^user +` + j.user.Name + `$`)
	status.says(`^attempt +1$`)
	j.u.wantEnd(j.id, "SUCCEEDED")
}

// TestKerberosAtEachLevel runs jobs that outlive their tickets and the first life of their tokens. Those
// with a keytab also outlive the limit to which their first tokens can be renewed.
func TestKerberosAtEachLevel(t *testing.T) {
	hadooptest.KDCFile(t, "")
	job := buildHadoopJob(t)
	shuffled, sorted := records(20_000)
	withKeytab := []*secureJob{{mode: "client", login: "keytab"}, {mode: "cluster", login: "keytab"}}
	withTicket := []*secureJob{{mode: "client", login: "ticket"}, {mode: "cluster", login: "ticket"}}
	// start returns the time by which the jobs' first credentials will have lapsed.
	start := func(jobs []*secureJob, limit, life time.Duration) time.Time {
		limitTokens(t, limit)
		for _, j := range jobs {
			j.prepare(t, job, shuffled)
			j.start()
		}
		return time.Now().Add(life)
	}
	finish := func(name string, jobs []*secureJob) {
		t.Run(name, func(t *testing.T) {
			for _, j := range jobs {
				t.Run(j.mode+" mode", func(t *testing.T) {
					t.Parallel()
					j.finish(t, sorted)
				})
			}
		})
	}
	tokensLapsed := start(withKeytab, tokenLimit, tokenLimit)
	ticketsLapsed := start(withTicket, time.Hour, ticketLife)

	// A connection outlives the credential that opened it, so every process is made to authenticate again.
	time.Sleep(time.Until(ticketsLapsed))
	hadooptest.Control(t, "hang-up")
	finish("a ticket", withTicket)
	// Only these jobs can ride out a failover here, because that may take longer than a token lasts.
	time.Sleep(time.Until(tokensLapsed))
	hadooptest.Control(t, "fail-over-namenode")
	hadooptest.Control(t, "fail-over-resourcemanager")
	finish("a keytab", withKeytab)
}

func limitTokens(t *testing.T, limit time.Duration) {
	hadooptest.Control(t, "token-lifetime", strconv.FormatInt(limit.Milliseconds(), 10))
}

func TestKerberos(t *testing.T) {
	hadooptest.KDCFile(t, "")
	job := buildHadoopJob(t)
	for name, test := range map[string]func(*testing.T, string){
		"proxy user": testProxyUser, "a second file system": testSecondFileSystem, "errors": testKerberosErrors,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, job)
		})
	}
}

func testProxyUser(t *testing.T, job string) {
	shuffled, sorted := records(20_000)
	j := secureJob{mode: "cluster", login: "proxy"}
	j.prepare(t, job, shuffled)
	j.start()
	j.finish(t, sorted)
}

func testSecondFileSystem(t *testing.T, job string) {
	user := hadooptest.NewUser(t, hadooptest.Realm)
	u, other := newSecureUser(t, job, user.Name), "hdfs://"+hadooptest.LoneNameNode(t)
	user.Kinit(t, u.path("cache"))
	hadooptest.Control(t, "dfs", "-put", u.write("in", "one\ntwo\n"), other+"/"+user.Name)
	open := u.gate("gate")
	open.open()
	flags := append(withoutTickets(u), "--num-executors", "1")
	step := "where=" + other + "/" + user.Name + "," + open.dir()
	listed := u.submit(append(slices.Clone(flags), "-c", "spark.yarn.access.hadoopFileSystems="+other+",s3a://ignored", job, step)...)
	unlisted := u.submit(append(flags, job, step)...)
	listed.exits(0).says(`^map\[\S+:2\]$`)
	unlisted.exits(1).says(`no delegation token for the NameNode at .*spark.kerberos.access.hadoopFileSystems`)
}

func testKerberosErrors(t *testing.T, job string) {
	user := hadooptest.NewUser(t, hadooptest.Realm)
	u := newSecureUser(t, job, user.Name)
	user.Kinit(t, u.path("cache"), "-l", "1s")
	time.Sleep(time.Second)
	for want, flags := range map[string][]string{
		`the Kerberos ticket of ` + user.Principal + ` in \S+ expired at`: nil,
		`wrong principal: the keytab \S+ has no key for bob`:              {"--keytab", user.Keytab, "--principal", "bob"},
		`wrong principal: the ResourceManager at \S+ is rm/127.0.0.1`:     {"--keytab", user.Keytab, "-c", "spark.hadoop.yarn.resourcemanager.principal=yarn/_HOST"},
		`is not allowed to impersonate grace`:                             {"--keytab", user.Keytab, "--proxy-user", "grace"},
	} {
		for _, mode := range []string{"client", "cluster"} {
			u.submit(append(flags, "--deploy-mode", mode, job)...).exits(1).says(want)
		}
	}
}
