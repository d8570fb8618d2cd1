//go:build hadoop && linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
)

// credentialLife is how long a ticket lasts, and a token that nobody renews; see scripts/hadoop/kerberos.xml.
const credentialLife = 10 * time.Second

// secureJob is a job of a user of its own, which sorts a file twice and stops halfway through each sort.
type secureJob struct {
	// login is "ticket", "fresh ticket", "keytab" or "proxy".
	mode, login string

	u             *hadoopUser
	user          hadooptest.User
	driver        *command
	id, attempt   string
	first, second gate
	// submitted is called once the job no longer needs its ticket.
	submitted func()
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
	j.user = hadooptest.NewUser(t, hadooptest.Realm, "-allow_renewable", "-maxlife", fmt.Sprint(credentialLife.Seconds(), " seconds"))
	j.u = newSecureUser(t, job, j.user.Name)
	j.first, j.second = j.u.gate("first"), j.u.gate("second")
	hadooptest.Put(t, j.u.dir+"/in", input)
}

func (j *secureJob) submit() {
	flags := append(withoutTickets(j.u), "--deploy-mode", j.mode, "--num-executors", "1", "-c", "spark.hadoop.dfs.replication=1",
		"-c", "hibana.hadoop.connectTimeout="+ct.Patience.String()) // on a busy machine, a token may lapse before its renewal
	j.submitted = func() {}
	switch j.login {
	case "ticket":
		j.submitted = j.user.KeepFresh(j.u.t, j.u.path("cache"))
	case "fresh ticket":
		j.user.KeepFresh(j.u.t, j.u.path("cache"))
		flags = append(flags, "-c", "spark.kerberos.renewal.credentials=ccache")
	case "keytab":
		flags = append(flags, "--principal", j.user.Principal, "--keytab", j.user.Keytab)
	case "proxy":
		flags = append(flags, "--keytab", hadooptest.KDCFile(j.u.t, "oozie.keytab"), "--proxy-user", j.user.Name)
	}
	j.driver = j.u.submit(append(flags, j.u.job, "sort=in,one,"+j.first.dir(), "sort=in,two,"+j.second.dir())...)
}

// submitAll returns once YARN has the jobs and their first tokens.
func submitAll(jobs ...*secureJob) {
	for _, j := range jobs {
		j.submit()
	}
	for _, j := range jobs {
		j.id = j.driver.says(applicationID)
		j.submitted()
	}
}

var attemptOfContainer = regexp.MustCompile(`_0*(\d+)_\d+$`)

// awaitFirstHalves returns once each job's executor has files half written. That may be in a later attempt: YARN renews
// a token a second before its end, and if it is late, a NodeManager cannot fetch the ApplicationMaster's files.
func awaitFirstHalves(jobs ...*secureJob) {
	for _, j := range jobs {
		j.attempt = attemptOfContainer.FindStringSubmatch(variable(j.first.await(1)[0], "CONTAINER_ID"))[1]
	}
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

	j.user.KeepFresh(t, j.u.path("observer"))
	j.u.env = append(j.u.env, kerberos.CacheEnv+"="+j.u.path("observer"))
	status := j.u.submit("--status", j.id).exits(0)
	status.says(`^user +` + j.user.Name + `$`)
	status.says(`^attempt +` + j.attempt + `$`)
	j.u.wantEnd(j.id, "SUCCEEDED")
}

// TestKerberosAtEachLevel runs jobs that outlive their tickets and the first life of their tokens. Those
// that can log in again also outlive the limit to which their first tokens can be renewed.
func TestKerberosAtEachLevel(t *testing.T) {
	hadooptest.KDCFile(t, "")
	job := buildHadoopJob(t)
	shuffled, sorted := records(20_000)
	renewed := []*secureJob{{mode: "client", login: "ticket"}, {mode: "cluster", login: "ticket"}}
	replaced := []*secureJob{{mode: "client", login: "keytab"}, {mode: "cluster", login: "keytab"}}
	if ct.Must(hadoop.Load(conf.Values{})).Get("hadoop.rpc.protection") == "privacy" { // one level is enough for these
		replaced = append(replaced, &secureJob{mode: "client", login: "fresh ticket"}, &secureJob{mode: "client", login: "proxy"})
	}
	for _, j := range slices.Concat(renewed, replaced) {
		j.prepare(t, job, shuffled)
	}
	finish := func(name string, jobs []*secureJob) {
		t.Run(name, func(t *testing.T) {
			for _, j := range jobs {
				t.Run(j.login+" in "+j.mode+" mode", func(t *testing.T) {
					t.Parallel()
					j.finish(t, sorted)
				})
			}
		})
	}

	began := time.Now()
	submitAll(renewed...)
	awaitFirstHalves(renewed...)
	ticketsLapsed := time.Now().Add(credentialLife)

	// The first tokens must last until the ApplicationMaster runs, which takes longer on a busy machine.
	limit := max(2*credentialLife, 2*time.Since(began))
	life := max(credentialLife, limit/3)
	t.Logf("tokens now last %s, and can be renewed for %s", life.Round(time.Second), limit.Round(time.Second))
	limitTokens(t, life, limit)
	submitAll(replaced...)
	tokensLapsed := time.Now().Add(limit)
	limitTokens(t, life, time.Hour)
	awaitFirstHalves(replaced...)

	// A connection outlives the credential that opened it, so every process is made to authenticate again.
	time.Sleep(time.Until(ticketsLapsed))
	hadooptest.Control(t, "hang-up")
	finish("renewed tokens", renewed)
	// Only these jobs can ride out a failover here, because that may take longer than a token lasts.
	time.Sleep(time.Until(tokensLapsed))
	hadooptest.Control(t, "fail-over-namenode")
	hadooptest.Control(t, "fail-over-resourcemanager")
	finish("replaced tokens", replaced)
}

// limitTokens sets how long tokens last without renewal, and with it.
func limitTokens(t *testing.T, life, limit time.Duration) {
	hadooptest.Control(t, "token-lifetime", fmt.Sprint(life.Milliseconds()), fmt.Sprint(limit.Milliseconds()))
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
	submitAll(&j)
	awaitFirstHalves(&j)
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
