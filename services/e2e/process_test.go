package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/demeflow/demeflow/services/cli"
)

// deadline bounds any wait. It is there to end a hang, so it allows for a very busy machine.
var deadline = 3 * time.Minute

// TestMain lets the test binary stand in for the programs that the tests start, so that nothing
// else has to be built or installed, and the race detector covers them.
func TestMain(m *testing.M) {
	program := os.Getenv("E2E_PROGRAM")
	if program != "" {
		parent := os.Getppid()
		go func() { // Tests that time out get no chance to clean up.
			for os.Getppid() == parent {
				time.Sleep(time.Second)
			}
			os.Exit(1)
		}()
	}
	switch program {
	case "demeflow":
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop)
		os.Exit(cli.Main(ctx, os.Args[1:], cli.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	case "nats-server":
		options, err := server.ProcessConfigFile(os.Args[1])
		exitOn(err)
		s, err := server.NewServer(options)
		exitOn(err)
		s.ConfigureLogger()
		s.Start()
		s.WaitForShutdown()
	case "verify":
		exitOn(verify(os.Args[1]))
	case "bare":
		exitOn(bareLoop(os.Args[1]))
	default:
		os.Exit(m.Run())
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// A process is killed when its test ends.
type process struct {
	t        testing.TB
	cmd      *exec.Cmd
	out, err transcript
	exited   chan struct{}
}

// command prepares a program. Leading arguments of the form NAME=value are its variables.
func command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DEMEFLOW_") })
	for len(args) > 0 && strings.HasPrefix(args[0], "DEMEFLOW_") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(env, "E2E_PROGRAM="+program, "GORACE=halt_on_error=1")
	return cmd
}

func launch(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.out, &p.err
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // The status is in ProcessState.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		log := p.err.String()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic: ") {
			t.Errorf("%v crashed", cmd.Args[1:])
		}
		if t.Failed() && log != "" {
			t.Logf("%v:\n%s", cmd.Args[1:], log[max(0, len(log)-2500):])
		}
	})
	return p
}

// start starts demeflow.
func start(t testing.TB, args ...string) *process {
	t.Helper()
	return launch(t, command(t, "demeflow", args...))
}

// demeflow runs a command that must succeed, and returns its standard output.
func demeflow(t testing.TB, args ...string) string {
	t.Helper()
	return start(t, args...).succeeds()
}

func (p *process) succeeds() string {
	p.t.Helper()
	if status := p.wait(); status != 0 {
		p.t.Fatalf("%v ended with status %d:\n%s", p.cmd.Args[1:], status, &p.err)
	}
	return p.out.String()
}

// fails checks a process's status and message.
func (p *process) fails(status int, message string) {
	p.t.Helper()
	if got := p.wait(); got != status || !strings.Contains(p.err.String(), message) {
		p.t.Errorf("%v ended with status %d and\n%swant status %d and %q", p.cmd.Args[1:], got, &p.err, status, message)
	}
}

func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(deadline):
		p.t.Fatalf("%v did not end", p.cmd.Args[1:])
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // It may have ended.

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

// cpu returns the seconds that a process used, once it has ended.
func (p *process) cpu() float64 {
	return (p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()).Seconds()
}

// logged waits for a pattern in the process's log, and returns its last group.
func (p *process) logged(pattern string) string {
	p.t.Helper()
	var match []string
	eventually(p.t, "a log line like "+pattern, func() bool {
		running := p.running()
		if match = regexp.MustCompile(pattern).FindStringSubmatch(p.err.String()); match == nil && !running {
			p.t.Fatalf("%v ended without logging %s", p.cmd.Args[1:], pattern)
		}
		return match != nil
	})
	return match[len(match)-1]
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(min(100*time.Millisecond, time.Millisecond+time.Since(began)/10)) {
		if time.Since(began) > deadline {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
