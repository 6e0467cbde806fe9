package worker

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/dsh/dsh/internal/reexec"
	"github.com/dsh/dsh/internal/testing/testenv"
)

// confined says whether it is refused the file and the address that it is given.
var confined = reexec.Define("test-confined", func() {
	var file, address string
	_, _ = fmt.Scan(&file, &address)
	err := confine()
	_, reading := os.ReadFile(file)
	_, dialling := net.Dial("tcp", address)
	fmt.Println(err, errors.Is(reading, os.ErrPermission), errors.Is(dialling, os.ErrPermission))
})

func TestConfinementRefusesFilesAndTheNetwork(t *testing.T) {
	if abi, _ := landlock.LandlockGetABIVersion(); abi < 4 {
		testenv.Lacks(t, "Landlock 4")
	}
	b := newBench(t, `{}`)
	b.write("file", "text")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	b.Must(err)
	defer server.Close()
	cmd, err := confined.Command()
	b.Must(err)
	cmd.Stdin = strings.NewReader(b.Workspace + "/file " + server.Addr().String())
	if said, err := cmd.CombinedOutput(); string(said) != "<nil> true true\n" {
		t.Errorf("%s %v", said, err)
	}
}

func TestAWorkerHasNoEnvironmentOrTerminalButKnowsTheTimeZone(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	b := newBench(t, `{}`)
	b.gives(`return new Date(0).getHours()`, `9`)
	pid := b.worker().cmd.Process.Pid
	if environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); err != nil || len(environment) > 0 {
		t.Errorf("its environment has %d bytes, %v", len(environment), err)
	}
	if leader, err := unix.Getsid(pid); leader != pid {
		t.Errorf("it is in the session of %d, %v", leader, err)
	}
}

// spinningHost prints the id of a worker that is deep in native code, and waits.
var spinningHost = reexec.Define("test-host", func() {
	w, _ := start(config{MemoryMiB: 1024})
	w.send(frame{kind: runFrame, body: []byte(headOf(job{Code: "console.log();" + nativeSpin}))})
	_, _ = w.receive()
	fmt.Println(w.cmd.Process.Pid)
	<-w.exited
})

func TestAWorkerDiesWithItsHost(t *testing.T) {
	b := newBench(t, `{}`)
	cmd, err := spinningHost.Command()
	b.Must(err)
	out, err := cmd.StdoutPipe()
	b.Must(err)
	b.Must(cmd.Start())
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(out), &pid)
	b.Must(err)
	worker, err := unix.PidfdOpen(pid, 0)
	b.Must(errors.Join(err, cmd.Process.Kill()))
	defer unix.Close(worker)
	_ = cmd.Wait()

	ended, err := 0, error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		ended, err = unix.Poll([]unix.PollFd{{Fd: int32(worker), Events: unix.POLLIN}}, 20_000)
	}
	if ended != 1 {
		t.Errorf("the worker lives on: %v, %v", err, unix.PidfdSendSignal(worker, unix.SIGKILL, nil, 0))
	}
}
