package cli

import (
	"os"
	"runtime/debug"
	"sync"
	"time"

	_ "github.com/dsh/dsh/internal/prefault" // the other help that a start gets
)

// startingTime is long enough to load a tree with dozens of plugins.
const startingTime = 250 * time.Millisecond

// eased counts the callers of collectLess who are not yet done.
var eased struct {
	sync.Mutex
	callers, usual int
}

// collectLess spares a start, or a scan of the logs, most of its garbage collections.
// These keep so little that the collector would otherwise run every few megabytes.
func collectLess() (done func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	eased.Lock()
	defer eased.Unlock()
	if eased.callers++; eased.callers == 1 {
		eased.usual = debug.SetGCPercent(500)
	}
	return func() {
		eased.Lock()
		defer eased.Unlock()
		if eased.callers--; eased.callers == 0 {
			debug.SetGCPercent(eased.usual)
		}
	}
}
