package background

import (
	"fmt"
	"time"
)

// A Record is what the log and the model are told of a process.
type Record struct {
	ID         string `json:"id"`
	Kind       string `json:"kind"`
	Label      string `json:"label"`
	Status     string `json:"status" enum:"running,stopping,completed,killed,failed"`
	Detail     string `json:"detail,omitempty"`
	ExitCode   *int   `json:"exitCode,omitempty"`
	StartedAt  int64  `json:"startedAt"`
	FinishedAt int64  `json:"finishedAt,omitempty"`
}

// The statuses. A command that exits has completed, whatever its code.
const (
	Running   = "running"
	Stopping  = "stopping"
	Completed = "completed"
	Killed    = "killed"
	Failed    = "failed" // the outcome is unknown
)

const maxLabel = 100

// Active reports whether the process has yet to end.
func (r Record) Active() bool { return r.Status == Running || r.Status == Stopping }

// State words the status for the model.
func (r Record) State() string {
	if r.Detail == "" {
		return "[status: " + r.Status + "]"
	}
	return "[status: " + r.Status + ", " + r.Detail + "]"
}

func (r *Record) conclude(p *Process) {
	r.Status, r.FinishedAt = Killed, time.Now().UnixMilli()
	switch {
	case p.Stopped != nil:
		r.Detail = p.Stopped.Error()
	case p.Err != nil:
		r.Status, r.Detail = Failed, p.Err.Error()
	case p.Exit.Signal != "":
		r.Detail = "signal: " + p.Exit.Signal
	default:
		r.Status, r.ExitCode, r.Detail = Completed, &p.Exit.Code, fmt.Sprint("exit code: ", p.Exit.Code)
	}
}
