package rest

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hibana-go/hibana/internal/ui/overview"
)

// RegisterMaster adds /json/, through which monitors written for Spark's standalone master find its applications.
// As in Spark, /json/FIELD has only that field, and memory is in MiB.
func RegisterMaster(mux *http.ServeMux, snapshot func() overview.Cluster) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		state := masterState(snapshot(), time.Now())
		if name := r.PathValue("field"); name != "" {
			value, ok := state[name]
			if !ok {
				Fail(w, unknown("field", name))
				return
			}
			state = map[string]any{name: value}
		}
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(state) // it fails only if the client has gone
	}
	for _, pattern := range []string{"/json", "/json/{$}", "/json/{field}", "/json/{field}/{$}"} {
		mux.HandleFunc(pattern, handler)
	}
}

// javaDateLayout is how a java.util.Date prints.
const javaDateLayout = "Mon Jan 02 15:04:05 MST 2006"

// Hibana schedules no resources such as GPUs, so Spark's maps and lists of them are always empty.
type (
	noResources     struct{}
	noResourceNeeds [0]struct{}
)

type masterWorker struct {
	ID            string      `json:"id"`
	Host          string      `json:"host"`
	Port          int         `json:"port"`
	WebUIAddress  string      `json:"webuiaddress"`
	Cores         int         `json:"cores"`
	CoresUsed     int         `json:"coresused"`
	CoresFree     int         `json:"coresfree"`
	Memory        int64       `json:"memory"`
	MemoryUsed    int64       `json:"memoryused"`
	MemoryFree    int64       `json:"memoryfree"`
	Resources     noResources `json:"resources"`
	ResourcesUsed noResources `json:"resourcesused"`
	ResourcesFree noResources `json:"resourcesfree"`
	State         string      `json:"state"`
	LastHeartbeat int64       `json:"lastheartbeat"`
}

type masterApplication struct {
	ID                   string          `json:"id"`
	StartTime            int64           `json:"starttime"`
	Name                 string          `json:"name"`
	Cores                int             `json:"cores"`
	User                 string          `json:"user"`
	MemoryPerExecutor    int64           `json:"memoryperexecutor"`
	MemoryPerSlave       int64           `json:"memoryperslave"`
	ResourcesPerExecutor noResourceNeeds `json:"resourcesperexecutor"`
	ResourcesPerSlave    noResourceNeeds `json:"resourcesperslave"`
	SubmitDate           string          `json:"submitdate"`
	State                string          `json:"state"`
	Duration             int64           `json:"duration"`
	jobsThatEndedBadly
}

type masterDriver struct {
	ID         string      `json:"id"`
	StartTime  int64       `json:"starttime,string"`
	State      string      `json:"state"`
	Cores      int         `json:"cores"`
	Memory     int64       `json:"memory"`
	Resources  noResources `json:"resources"`
	SubmitDate string      `json:"submitdate"`
	Worker     string      `json:"worker"`
	MainClass  string      `json:"mainclass"`
	jobsThatEndedBadly
}

// jobsThatEndedBadly are Hibana's own fields. A program may go on after a job fails, and then ends as FINISHED.
type jobsThatEndedBadly struct {
	FailedJobs int `json:"failedjobs,omitzero"`
	KilledJobs int `json:"killedjobs,omitzero"`
}

func masterState(c overview.Cluster, now time.Time) map[string]any {
	workers := list(c.Workers, workerOfMaster, nil)
	var total masterWorker
	alive := []noResources{}
	for _, w := range workers {
		if w.State == "ALIVE" {
			alive = append(alive, noResources{})
			total.Cores, total.CoresUsed = total.Cores+w.Cores, total.CoresUsed+w.CoresUsed
			total.Memory, total.MemoryUsed = total.Memory+w.Memory, total.MemoryUsed+w.MemoryUsed
		}
	}
	applications := func(active bool) []masterApplication {
		return list(c.Applications, func(a overview.Application) masterApplication { return applicationOfMaster(a, now) },
			func(a masterApplication) bool { return isActive(a.State) == active })
	}
	drivers := func(active bool) []masterDriver {
		return list(c.Submissions, driverOfMaster, func(d masterDriver) bool { return isActive(d.State) == active })
	}
	return map[string]any{
		"url": c.URL, "status": "ALIVE", "workers": workers, "aliveworkers": len(alive),
		"cores": total.Cores, "coresused": total.CoresUsed, "memory": total.Memory, "memoryused": total.MemoryUsed,
		"resources": alive, "resourcesused": alive,
		"activeapps": applications(true), "completedapps": applications(false),
		"activedrivers": drivers(true), "completeddrivers": drivers(false),
	}
}

func isActive(state string) bool {
	return state == "WAITING" || state == "SUBMITTED" || state == "RUNNING"
}

func workerOfMaster(w overview.Worker) masterWorker {
	_, portText, _ := net.SplitHostPort(w.Address)
	port, _ := strconv.Atoi(portText) // 0 if the worker has given none
	switch w.State {                  // Spark has neither word
	case "LEAVING":
		w.State = "DECOMMISSIONED"
	case "STOPPED":
		w.State = "DEAD"
	}
	return masterWorker{
		ID: w.ID, Host: w.Host, Port: port, State: w.State, LastHeartbeat: max(w.Heard.UnixMilli(), 0),
		Cores: w.Cores, CoresUsed: w.CoresUsed, CoresFree: w.Cores - w.CoresUsed,
		Memory: w.Memory >> 20, MemoryUsed: w.MemoryUsed >> 20, MemoryFree: w.Memory>>20 - w.MemoryUsed>>20,
	}
}

func applicationOfMaster(a overview.Application, now time.Time) masterApplication {
	return masterApplication{
		ID: a.ID, Name: a.Name, User: a.User, State: a.State, Cores: a.Cores,
		MemoryPerExecutor: a.ExecutorMemory >> 20, MemoryPerSlave: a.ExecutorMemory >> 20,
		StartTime: a.Started.UnixMilli(), SubmitDate: a.Started.UTC().Format(javaDateLayout),
		Duration: cmp.Or(a.Ended, now).Sub(a.Started).Milliseconds(), jobsThatEndedBadly: jobsThatEndedBadly{a.Jobs.Failed, a.Jobs.Killed},
	}
}

func driverOfMaster(s overview.Submission) masterDriver {
	d := masterDriver{
		ID: s.ID, State: s.State, Cores: s.Cores, Memory: s.Memory >> 20, Worker: "None", MainClass: s.Name,
		StartTime: s.Started.UnixMilli(), SubmitDate: s.Started.UTC().Format(javaDateLayout),
		jobsThatEndedBadly: jobsThatEndedBadly{s.Jobs.Failed, s.Jobs.Killed},
	}
	switch s.State {
	case "WAITING":
		d.State = "SUBMITTED"
	case "RUNNING":
		d.Worker = s.Attempts[len(s.Attempts)-1].Worker
	}
	return d
}
