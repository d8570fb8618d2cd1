package rest

import (
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/internal/ui/status"
)

type jobData struct {
	JobID               task.JobID     `json:"jobId"`
	Name                string         `json:"name"`
	Description         string         `json:"description,omitzero"`
	SubmissionTime      string         `json:"submissionTime"`
	CompletionTime      string         `json:"completionTime,omitzero"`
	StageIDs            []task.StageID `json:"stageIds"`
	JobGroup            string         `json:"jobGroup,omitzero"`
	Status              string         `json:"status"`
	NumTasks            int            `json:"numTasks"`
	NumActiveTasks      int            `json:"numActiveTasks"`
	NumCompletedTasks   int            `json:"numCompletedTasks"`
	NumSkippedTasks     int            `json:"numSkippedTasks"`
	NumFailedTasks      int            `json:"numFailedTasks"`
	NumKilledTasks      int            `json:"numKilledTasks"`
	NumCompletedIndices int            `json:"numCompletedIndices"`
	NumActiveStages     int            `json:"numActiveStages"`
	NumCompletedStages  int            `json:"numCompletedStages"`
	NumSkippedStages    int            `json:"numSkippedStages"`
	NumFailedStages     int            `json:"numFailedStages"`
}

func describeJob(j status.Job) jobData {
	return jobData{
		JobID: j.ID, Name: j.Name(), Description: j.Description, JobGroup: j.Pool, Status: spark(j.State, "RUNNING", "SUCCEEDED", "FAILED"),
		SubmissionTime: date(j.Start), CompletionTime: date(j.End),
		StageIDs: list(j.Stages, func(s status.JobStage) task.StageID { return s.ID }, nil),
		NumTasks: j.NumTasks, NumActiveTasks: j.Tasks.Running, NumCompletedTasks: j.Tasks.Succeeded, NumSkippedTasks: j.Tasks.Skipped,
		NumFailedTasks: j.Tasks.Failed, NumKilledTasks: j.Tasks.Killed, NumCompletedIndices: min(j.Tasks.Succeeded, j.NumTasks),
		NumActiveStages: j.StageCounts.Running, NumCompletedStages: j.StageCounts.Succeeded,
		NumSkippedStages: j.StageCounts.Skipped, NumFailedStages: j.StageCounts.Failed + j.StageCounts.Killed,
	}
}

// spark names a state as Spark does, which has other words for jobs, stages and tasks.
func spark(s status.State, running, succeeded, killed string) string {
	return [...]string{
		status.Pending: "PENDING", status.Running: running, status.Succeeded: succeeded,
		status.Failed: "FAILED", status.Killed: killed, status.Skipped: "SKIPPED", status.Unfinished: running,
	}[s]
}

func jobs(r *request) (any, error) {
	wanted := r.filter("status", "RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN")
	return list(r.store.Jobs(), describeJob, func(j jobData) bool { return wanted(j.Status) }), nil
}

func job(r *request) (any, error) {
	j, ok := r.store.Job(task.JobID(r.pathNumber("job")))
	if !ok {
		return nil, unknown("job", r.PathValue("job"))
	}
	return describeJob(j), nil
}
