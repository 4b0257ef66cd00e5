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
}

// Embedded is a nats-server inside this process.
type Embedded struct {
	server *server.Server
	lock   *flock.Flock
}

// Embed starts a server. The context that it returns ends, with the cause, if the server cannot go
// on, as when the disk is full.
func Embed(ctx context.Context, o EmbeddedOptions) (*Embedded, context.Context, error) {
	// The store holds the observed genotypes, so it is private.
	if err := os.MkdirAll(o.Store, 0o700); err != nil {
		return nil, nil, fmt.Errorf("create the broker's store: %w", err)
	}
	// The server has no lock of its own, and two of them on one store destroy it.
	e := &Embedded{lock: flock.New(filepath.Join(o.Store, "lock"))}
	if locked, err := e.lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("lock the broker's store: %w", err)
	} else if !locked {
		return nil, nil, fault.At(o.Store, 0, "another demeflow is using this store; stop it, or choose another folder")
	}
	options := &server.Options{
		ServerName: "demeflow", JetStream: true, StoreDir: o.Store, NoSigs: true, DontListen: o.Listen == nil,
		// The disk is the store's limit. The default, a share of what is free at the start, would
		// stop a resumed run early.
		JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 50,
		Authorization: o.Token, TLSConfig: o.TLS,
	}
	if o.Listen != nil {
		options.Host, options.Port = "0.0.0.0", cmp.Or(o.Listen.Port, server.RANDOM_PORT)
		if o.Listen.IP != nil {
			options.Host = o.Listen.IP.String()
		}
	}
	var err error
	if e.server, err = server.NewServer(options); err != nil {
		return nil, nil, errors.Join(err, e.lock.Close())
	}
	ctx, fail := context.WithCancelCause(ctx)
	e.server.SetLogger(serverLog{o.Log, o.Store, fail}, false, false)
	e.server.Start()
	if ctx.Err() == nil && !e.server.ReadyForConnections(DefaultPatience) {
		fail(errors.New("the embedded broker did not start"))
	}
	if ctx.Err() != nil {
		e.Close()
		return nil, nil, context.Cause(ctx)
	}
	return e, ctx, nil
}

// URL returns the address that other processes connect to.
func (e *Embedded) URL() string { return e.server.ClientURL() }

// Close stops the server and unlocks its store.
func (e *Embedded) Close() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
	_ = e.lock.Close() // The lock goes with the process in any case.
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
	const remedy = "and repeat the command: it resumes from what is stored"
	switch text := fmt.Sprintf(format, args...); {
	case strings.Contains(text, "no space left"), strings.Contains(text, "quota exceeded"), strings.Contains(text, "out of space"):
		l.fail(fmt.Errorf("the disk that holds %s is full; free some space %s", l.store, remedy))
	case strings.Contains(text, "Critical write error"), strings.Contains(text, "will be DISABLED"):
		l.fail(fmt.Errorf("%s cannot be written (%s); mend that %s", l.store, text, remedy))
	default:
		l.log.Log(context.Background(), level, "broker", "message", text)
	}
}
