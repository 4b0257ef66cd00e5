package bus

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/demeflow/demeflow/shared/fault"
)

// EmbeddedOptions configure a server inside this process.
type EmbeddedOptions struct {
	Store  string
	Listen *net.TCPAddr // nil opens no port
	Token  string
	TLS    *tls.Config
	Log    *slog.Logger
	// Lasting makes the server refuse messages while its disk is full. Otherwise a full disk ends it.
	Lasting bool
}

// Embedded is a nats-server inside this process.
type Embedded struct {
	options EmbeddedOptions
	port    int
	url     string
	server  atomic.Pointer[server.Server] // nil while it starts again
	lock    *flock.Flock
	fail    context.CancelCauseFunc
	filled  chan struct{} // a write has found the disk full
	minding sync.WaitGroup
}

// Embed starts a server. The context that it returns ends, with the cause, if the server cannot go on.
func Embed(ctx context.Context, o EmbeddedOptions) (*Embedded, context.Context, error) {
	// The store holds the observed genotypes, so it is private.
	if err := os.MkdirAll(o.Store, 0o700); err != nil {
		return nil, nil, fmt.Errorf("create the broker's store: %w", err)
	}
	// The server has no lock of its own, and two of them on one store destroy it.
	e := &Embedded{options: o, lock: flock.New(filepath.Join(o.Store, "lock")), filled: make(chan struct{}, 1)}
	if locked, err := e.lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("lock the broker's store: %w", err)
	} else if !locked {
		return nil, nil, fault.At(o.Store, 0, "another demeflow is using this store; stop it, or choose another folder")
	}
	if o.Listen != nil {
		e.port = cmp.Or(o.Listen.Port, server.RANDOM_PORT)
	}
	ctx, e.fail = context.WithCancelCause(ctx)
	err := e.start(true)
	if _, full := errors.AsType[fullDiskError](err); full && o.Lasting {
		err = e.startOnReserve()
	}
	if err != nil {
		e.Close()
		return nil, nil, err
	}
	e.url = e.server.Load().ClientURL()
	if o.Lasting {
		e.minding.Go(func() { e.outlastFullDisk(ctx) })
	}
	return e, ctx, nil
}

func (e *Embedded) start(mayReserve bool) error {
	o := e.options
	options := &server.Options{
		ServerName: "demeflow", JetStream: true, StoreDir: o.Store, NoSigs: true, DontListen: o.Listen == nil, Port: e.port,
		// The disk is the store's limit. The default, a share of what is free at the start, would
		// stop a resumed run early.
		JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 50,
		Authorization: o.Token, TLSConfig: o.TLS,
	}
	if o.Listen != nil {
		options.Host = "0.0.0.0"
		if o.Listen.IP != nil {
			options.Host = o.Listen.IP.String()
		}
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	life, failed := context.WithCancelCause(context.Background())
	s.SetLogger(serverLog{o.Log, o.Store, failed}, false, false)
	s.Start()
	if life.Err() == nil && !s.ReadyForConnections(DefaultPatience) {
		failed(errors.New("the embedded broker did not start"))
	}
	if life.Err() != nil {
		s.Shutdown()
		s.WaitForShutdown()
		return context.Cause(life)
	}
	if o.Lasting {
		e.limit(s, mayReserve)
	}
	if address, ok := s.Addr().(*net.TCPAddr); ok {
		e.port = address.Port // Clients must find the next server where this one was.
	}
	e.server.Store(s)
	context.AfterFunc(life, func() {
		if _, full := errors.AsType[fullDiskError](context.Cause(life)); full && o.Lasting {
			e.filled <- struct{}{}
		} else {
			e.fail(context.Cause(life))
		}
	})
	return nil
}

func (e *Embedded) stop() {
	if s := e.server.Swap(nil); s != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
}

// InProcessConn connects to the server without a port.
func (e *Embedded) InProcessConn() (net.Conn, error) {
	s := e.server.Load()
	if s == nil {
		return nil, errors.New("the embedded broker is starting again")
	}
	return s.InProcessConn()
}

// URL returns the address that other processes connect to.
func (e *Embedded) URL() string { return e.url }

// Close stops the server and unlocks its store.
func (e *Embedded) Close() {
	e.fail(nil)
	e.minding.Wait()
	e.stop()
	_ = e.lock.Close() // The lock goes with the process in any case.
}

const resumeRemedy = "and repeat the command: it resumes from what is stored"

type fullDiskError struct{ store string }

func (e fullDiskError) Error() string {
	return fmt.Sprintf("the disk that holds %s is full; free some space %s", e.store, resumeRemedy)
}

// serverLog is the only place where the server tells of a failure.
type serverLog struct {
	log   *slog.Logger
	store string
	fail  context.CancelCauseFunc
}

func (l serverLog) Noticef(string, ...any) {}
func (l serverLog) Debugf(string, ...any)  {}
func (l serverLog) Tracef(string, ...any)  {}

func (l serverLog) Warnf(format string, args ...any)  { l.report(slog.LevelDebug, format, args) }
func (l serverLog) Errorf(format string, args ...any) { l.report(slog.LevelInfo, format, args) }

func (l serverLog) Fatalf(format string, args ...any) {
	l.report(slog.LevelDebug, format, args)
	l.fail(fmt.Errorf("the embedded broker: "+format, args...))
}

func (l serverLog) report(level slog.Level, format string, args []any) {
	switch text := fmt.Sprintf(format, args...); {
	case strings.Contains(text, "no space left"), strings.Contains(text, "quota exceeded"), strings.Contains(text, "out of space"),
		strings.Contains(text, "not enough space on the disk"):
		l.fail(fullDiskError{l.store})
	case strings.Contains(text, "Critical write error"), strings.Contains(text, "will be DISABLED"):
		l.fail(fmt.Errorf("%s cannot be written (%s); mend that %s", l.store, text, resumeRemedy))
	default:
		l.log.Log(context.Background(), level, "broker", "message", text)
	}
}
