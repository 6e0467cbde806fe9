package main

import (
	"fmt"
	"strconv"
	"strings"
)

func start(l *lab) {
	var delays []float64
	for range 31 {
		delays = append(delays, l.firstRequestMs())
	}
	l.report("exec to first request", median(delays), "ms", 25)
	l.report("size of the first request", float64(len(l.model.Requests()[0].Body))/1000, "KB", 12)
}

// firstRequestMs runs a task that the model answers at once.
func (l *lab) firstRequestMs(flags ...string) float64 {
	l.model.Will(done)
	r := l.run(append(flags, "hello")...)
	return ms(r.requests[0].Arrived.Sub(r.began))
}

// repeat runs a task of n steps, each one call.
func (l *lab) repeat(n int, tool, argument, format string, flags ...string) run {
	for i := range n {
		l.model.Will(calling(tool, map[string]any{argument: fmt.Sprintf(format, i)}))
	}
	l.model.Will(done)
	r := l.run(append(flags, "go")...)
	if last := r.requests[n].Last().Content; strings.TrimSpace(last) != strconv.Itoa(n-1) {
		check(fmt.Errorf("the last %s call gave %q", tool, last))
	}
	return r
}

func steps(l *lab) {
	l.report("a step with one bash call, synced", l.repeat(60, "bash", "command", "echo %d").stepMs(), "ms", 0)
}

func codeMode(l *lab) {
	l.report("a step with one warm run_code", l.repeat(60, "run_code", "code", "return %d").stepMs(), "ms", 3)
	l.write("small.txt", "hello\n")
	var times []float64
	for range 5 {
		times = append(times, 1000*l.timeCalls(2000, `tools.read({file_path: "small.txt"})`))
	}
	l.report("a sub-call to read, logged", median(times), "µs", 250)
}

// timeCalls returns the mean milliseconds that a script waits for a call, after a
// first one. A script's clock counts whole milliseconds, so they are timed together.
func (l *lab) timeCalls(n int, call string, flags ...string) float64 {
	code := fmt.Sprintf(`await %[2]s;
		const began = performance.now();
		for (let i = 0; i < %[1]d; i++) await %[2]s;
		return (performance.now() - began) / %[1]d;`, n, call)
	took, err := strconv.ParseFloat(strings.TrimSpace(l.run(append(flags, "run", "-e", code)...).stdout), 64)
	check(err)
	return took
}

func sandboxCost(l *lab) {
	l.write("local.yml", "[{id: sandbox, disabled: true}, {id: world-local, disabled: false}]")
	const call = `tools.bash({command: "true"})`
	var bare, confined []float64
	for range 5 { // in turns, so that a passing load falls on both
		bare, confined = append(bare, l.timeCalls(200, call, "--patch", "local.yml")), append(confined, l.timeCalls(200, call))
	}
	l.report("a bash call with no sandbox", median(bare), "ms", 0)
	l.report("what the sandbox adds to it", median(confined)-median(bare), "ms", 1)
}
