package event

// New returns an empty event of a kind, or nil if this release does not know the kind.
func New(kind string) Event {
	switch kind {
	case "applicationStart":
		return new(ApplicationStart)
	case "applicationEnd":
		return new(ApplicationEnd)
	case "executorAdded":
		return new(ExecutorAdded)
	case "executorRemoved":
		return new(ExecutorRemoved)
	case "jobStart":
		return new(JobStart)
	case "jobEnd":
		return new(JobEnd)
	case "stagePlanned":
		return new(StagePlanned)
	case "stageSubmitted":
		return new(StageSubmitted)
	case "stageSkipped":
		return new(StageSkipped)
	case "stageChoice":
		return new(StageChoice)
	case "stageEnd":
		return new(StageEnd)
	case "taskStart":
		return new(TaskStart)
	case "taskEnd":
		return new(TaskEnd)
	case "blockStored":
		return new(BlockStored)
	case "blockDropped":
		return new(BlockDropped)
	case "rddUnpersisted":
		return new(RDDUnpersisted)
	}
	return nil
}

// Kind implements [Event].
func (*ApplicationStart) Kind() string { return "applicationStart" }

// Kind implements [Event].
func (*ApplicationEnd) Kind() string { return "applicationEnd" }

// Kind implements [Event].
func (*ExecutorAdded) Kind() string { return "executorAdded" }

// Kind implements [Event].
func (*ExecutorRemoved) Kind() string { return "executorRemoved" }

// Kind implements [Event].
func (*JobStart) Kind() string { return "jobStart" }

// Kind implements [Event].
func (*JobEnd) Kind() string { return "jobEnd" }

// Kind implements [Event].
func (*StagePlanned) Kind() string { return "stagePlanned" }

// Kind implements [Event].
func (*StageSubmitted) Kind() string { return "stageSubmitted" }

// Kind implements [Event].
func (*StageSkipped) Kind() string { return "stageSkipped" }

// Kind implements [Event].
func (*StageChoice) Kind() string { return "stageChoice" }

// Kind implements [Event].
func (*StageEnd) Kind() string { return "stageEnd" }

// Kind implements [Event].
func (*TaskStart) Kind() string { return "taskStart" }

// Kind implements [Event].
func (*TaskEnd) Kind() string { return "taskEnd" }

// Kind implements [Event].
func (*BlockStored) Kind() string { return "blockStored" }

// Kind implements [Event].
func (*BlockDropped) Kind() string { return "blockDropped" }

// Kind implements [Event].
func (*RDDUnpersisted) Kind() string { return "rddUnpersisted" }
