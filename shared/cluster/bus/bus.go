// Package bus is the services' one way to NATS JetStream. Its calls retry through broker faults
// until their context ends, so callers meet only the errors that a retry cannot mend.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	_ "golang.org/x/crypto/x509roots/fallback" // Mozilla's authorities, for a system that has none, as the image does not.
	"golang.org/x/time/rate"

	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/fault"
)

const (
	// DefaultPatience is how long a silent worker keeps its job, and a silent replica its runs.
	DefaultPatience = 10 * time.Second
	beatsInPatience = 4                      // so that a live worker may miss three
	redialPause     = 200 * time.Millisecond // short, since runs stand still meanwhile
	dialPatience    = 5 * time.Second        // for a user's command: it outlasts the restart that a full disk causes
	warnEvery       = 5 * time.Second        // an outage fails every thread at once
)

// Options say how to reach a broker, and what to make of it.
type Options struct {
	URL      string    // one, or several with commas between
	Embedded *Embedded // in place of URL

	Token, Creds  string // Creds is the path of a NATS credentials file
	CA, Cert, Key string // paths of PEM files

	// Service makes the connection wait for its broker for ever, and create the streams whenever
	// they are missing. A user's command does neither.
	Service  bool
	Replicas int           // copies of each stream; streams that have fewer get more
	Patience time.Duration // for streams that are created; those that exist keep their own
	// StoreLimit is the bytes that one copy of the streams may take, or 0 for no limit but the broker's.
	StoreLimit int64

	Log     *slog.Logger
	Metrics *telemetry.Metrics
}

// A Bus is a connection to a broker. It is safe for concurrent use.
type Bus struct {
	options  Options
	conn     *nats.Conn
	js       jetstream.JetStream
	patience atomic.Int64
	lost     atomic.Bool // the connection

	declaring sync.Mutex
	declared  time.Time
	warnings  rate.Sometimes
}

// Connect opens a connection, and checks that the broker's streams are of this schema.
func Connect(ctx context.Context, o Options) (*Bus, error) {
	b := &Bus{options: o, warnings: rate.Sometimes{Interval: warnEvery}}
	b.patience.Store(int64(cmp.Or(o.Patience, DefaultPatience)))
	if err := checkURLs(o.URL); err != nil {
		return nil, err
	}
	settings, err := b.settings()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	for {
		if b.conn, err = nats.Connect(o.URL, settings...); err == nil {
			break
		}
		if errors.Is(err, nats.ErrAuthorization) {
			return nil, fault.Usage("%s refused the credentials; set DEMEFLOW_TOKEN or --creds", Redact(o.URL))
		}
		restarting := isCutOff(err) && time.Since(began) < dialPatience
		if !restarting && (!o.Service || o.Embedded != nil) {
			return nil, fmt.Errorf("connect to %s: %w; check --server, and that the server is running", Redact(o.URL), err)
		}
		b.warn("waiting for the broker", "server", Redact(o.URL), "error", err)
		if err := Sleep(ctx, redialPause); err != nil {
			return nil, err
		}
	}
	o.Metrics.Connected.Set(1)
	if b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(b.timeout())); err == nil {
		err = b.open(ctx)
	}
	if err == nil {
		err = b.checkPayload() // An account's own limit comes after the greeting.
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bus) settings() ([]nats.Option, error) {
	o := b.options
	settings := []nats.Option{
		nats.Name("demeflow"),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(redialPause),
		// A host that vanishes sends no reset. The default would notice after four minutes.
		nats.PingInterval(2 * b.timeout()),
		// Every request is retried, so a buffer would only deliver stale copies after an outage.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			o.Metrics.Connected.Set(0)
			b.lost.Store(true)
			o.Log.Warn("lost the broker, and will connect again", "server", b.address(), "error", err)
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			o.Metrics.Connected.Set(1)
			b.lost.Store(false)
			o.Log.Warn("reconnected", "server", conn.ConnectedAddr())
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.warn("broker error", "error", err) }),
	}
	add := func(when bool, setting nats.Option) {
		if when {
			settings = append(settings, setting)
		}
	}
	if o.Embedded != nil {
		settings = append(settings, nats.InProcessServer(o.Embedded))
	}
	add(o.Token != "", nats.Token(o.Token))
	add(o.Creds != "", nats.UserCredentials(o.Creds))
	add(o.CA != "", nats.RootCAs(o.CA))
	add(o.Cert != "" || o.Key != "", nats.ClientCert(o.Cert, o.Key))
	// A file that cannot be read is the user's mistake, not an outage to wait out.
	var trial nats.Options
	for _, setting := range settings {
		if err := setting(&trial); err != nil {
			return nil, fault.Usage("%w; check --creds and the --tls flags", err)
		}
	}
	return settings, nil
}

func (b *Bus) address() string { return cmp.Or(Redact(b.options.URL), "this process") }

// String names the broker, for messages.
func (b *Bus) String() string { return "the broker at " + b.address() }

// Close sends what is buffered, such as acknowledgements, and closes the connection.
func (b *Bus) Close() {
	_ = b.conn.FlushTimeout(time.Second) // What is lost is delivered again.
	b.conn.Close()
}

// Connected reports whether the connection is up.
func (b *Bus) Connected() bool { return b.conn.IsConnected() }

// Patience returns how long the broker waits for a silent worker or lease holder.
func (b *Bus) Patience() time.Duration { return time.Duration(b.patience.Load()) }

// Beat returns how often to look for what a lost message would have told.
func (b *Bus) Beat() time.Duration { return min(b.Patience(), DefaultPatience) / beatsInPatience }

// timeout bounds one attempt at a request.
func (b *Bus) timeout() time.Duration { return max(time.Second, 2*b.Beat()) }

// warn logs a fault, unless another was logged lately.
func (b *Bus) warn(text string, args ...any) {
	b.warnings.Do(func() { b.options.Log.Warn(text, args...) })
}

// isCutOff reports whether a server was away, or went away at any point of the handshake.
func isCutOff(err error) bool {
	transfer, ok := errors.AsType[*net.OpError](err)
	return ok && (transfer.Op == "read" || transfer.Op == "write") || isAny(err, nats.ErrNoServers, io.EOF, io.ErrUnexpectedEOF)
}
