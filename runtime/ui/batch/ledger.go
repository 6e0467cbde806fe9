package batch

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dsh/dsh/runtime/session"
	"github.com/dsh/dsh/runtime/ui"
	"github.com/dsh/dsh/runtime/ui/internal/intake"
)

// The events of a map's session: what the job is, and then how each item began and ended.
var (
	jobDefined    = session.NewKind[definition]("map/job")
	itemStarted   = session.NewKind[attempt]("map/item-start")
	itemFailed    = session.NewKind[attempt]("map/item-failed")
	itemSucceeded = session.NewKind[success]("map/item-done")
)

// A definition is all that decides whether an earlier result answers a line. The
// model is not part of it, so that what failed can be tried with another.
type definition struct {
	Template string `json:"template"`
	Shard    string `json:"shard"`
	Digest   string `json:"digest"` // of the schema and the attached files
}

type attempt struct {
	Key     string `json:"key"`
	Session string `json:"session"`
}

type success struct {
	Key    string    `json:"key"`
	Result ui.Result `json:"result"`
}

func define(in ui.Invocation, files []intake.Data) definition {
	sum := sha256.New()
	var schema any
	_ = json.Unmarshal([]byte(intake.Text(in.Schema)), &schema) // it has been checked, or there is none
	_ = json.NewEncoder(sum).Encode(schema)
	for _, f := range files {
		sum.Write(f.Digest)
	}
	return definition{in.Args[0], fmt.Sprintf("%d/%d", in.Map.Shard, in.Map.Shards), hex.EncodeToString(sum.Sum(nil)[:16])}
}

// latest returns the id of the job's latest session in a [session.Header.Place], or "".
func (d definition) latest(sessions *session.Registry, place string) (string, error) {
	list, err := sessions.List()
	for _, s := range list {
		if s.Kind == kind && s.Place() == place && d.heads(sessions, s.ID) {
			return s.ID, nil
		}
	}
	return "", err
}

// heads reports whether a stored session is one of this job that began an item.
func (d definition) heads(sessions *session.Registry, id string) bool {
	_, events, err := sessions.Read(id)
	if err != nil {
		return false
	}
	for e, err := range events {
		if stored, ok := jobDefined.Of(e); ok && stored != d || err != nil {
			return false
		} else if e.Type == itemStarted.Name() {
			return true
		}
	}
	return false
}

// A ledger holds the results of earlier runs. A line that came twice has two.
type ledger struct {
	results    map[string][]ui.Result
	unfinished map[string][]string // the sessions of items that were stopped
}

// open begins a job's log, or reads what it holds.
func (d definition) open(log *session.Session) (ledger, error) {
	earlier := ledger{map[string][]ui.Result{}, map[string][]string{}}
	forget := func(key, id string) {
		earlier.unfinished[key] = slices.DeleteFunc(earlier.unfinished[key], func(other string) bool { return other == id })
	}
	if _, begun := jobDefined.Last(log); !begun {
		if err := jobDefined.Append(log, d); err != nil {
			return earlier, err
		}
		return earlier, session.Titled.Append(log, session.Title{Title: "map " + d.Template})
	}
	for e, err := range log.Events() {
		if err != nil {
			return earlier, err
		}
		if s, ok := itemSucceeded.Of(e); ok {
			earlier.results[s.Key] = append(earlier.results[s.Key], s.Result)
			forget(s.Key, s.Result.Session)
		} else if a, ok := itemFailed.Of(e); ok {
			forget(a.Key, a.Session)
		} else if a, ok := itemStarted.Of(e); ok {
			forget(a.Key, a.Session)
			earlier.unfinished[a.Key] = append(earlier.unfinished[a.Key], a.Session)
		}
	}
	return earlier, nil
}

func (k key) String() string { return hex.EncodeToString(k[:]) }

// take uses up what an earlier run left for a line, if it left anything.
func take[T any](left map[string][]T, k key) (first T, ok bool) {
	all := left[k.String()]
	if len(all) == 0 {
		return first, false
	}
	left[k.String()] = all[1:]
	return all[0], true
}
