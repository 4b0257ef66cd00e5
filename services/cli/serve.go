package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/output/result"
)

const defaultMetrics = "127.0.0.1:9464"

type serveCommand struct {
	Roles []string `arg:"" name:"role" enum:"sampler,simulator,statistics,estimator,all" help:"Any of: ${enum}."`

	WithStatistics bool `env:"DEMEFLOW_WITH_STATISTICS" help:"The simulator summarises its own genotypes, which spares the broker."`
	threadFlag
	MaxRuns int           `env:"DEMEFLOW_MAX_RUNS" default:"32" help:"Runs that an estimator holds at once; the others wait."`
	Drain   time.Duration `env:"DEMEFLOW_DRAIN" default:"20s" help:"How long jobs in hand may go on after SIGTERM."`

	brokerFlags     `group:"Cluster"`
	streamFlags     `group:"Streams"`
	embeddedFlags   `group:"Embedded server, which 'all' runs without --server"`
	monitoringFlags `group:"Monitoring"`
}

type streamFlags struct {
	Replicas   int           `env:"DEMEFLOW_REPLICAS" default:"1" help:"Copies of each: 3 on a NATS cluster. Those with fewer get more."`
	Patience   time.Duration `env:"DEMEFLOW_PATIENCE" default:"10s" help:"How long a silent replica keeps its work. Fixed at creation."`
	StoreLimit byteSize      `env:"DEMEFLOW_STORE_LIMIT" placeholder:"SIZE" help:"What a copy may take, as 40G; at most max_file_store."`
}

// A byteSize is written as NATS's settings are: 500M is 500 million bytes, and 500MB or 500Mi is 500 × 2²⁰.
type byteSize int64

// UnmarshalText is called by the parser.
func (s *byteSize) UnmarshalText(text []byte) error {
	const least = 16 << 20 // which gives the streams room for a few messages each
	match := regexp.MustCompile(`^(\d{1,6})([MGT])(B|I|IB)?$`).FindStringSubmatch(strings.ToUpper(strings.TrimSpace(string(text))))
	if match == nil {
		return fmt.Errorf("%q is not a size such as 500M or 40G", text)
	}
	base := 1000.0
	if match[3] != "" {
		base = 1024
	}
	number, _ := strconv.ParseFloat(match[1], 64) // The pattern has checked it.
	*s = byteSize(number * math.Pow(base, float64(2+strings.Index("MGT", match[2]))))
	if *s < least {
		return fmt.Errorf("%s is under the least size, 16Mi", text)
	}
	return nil
}

type embeddedFlags struct {
	Listen string `env:"DEMEFLOW_LISTEN" placeholder:"HOST:PORT" help:"Default: 127.0.0.1:4222. Beyond loopback it needs a token."`
	Store  string `env:"DEMEFLOW_STORE" placeholder:"DIR" help:"Where it keeps runs (default: demeflow-store)."`
}

type monitoringFlags struct {
	Metrics      string `env:"DEMEFLOW_METRICS" placeholder:"HOST:PORT" help:"For metrics and probes, or off (default: 127.0.0.1:9464)."`
	MetricsToken string `env:"DEMEFLOW_METRICS_TOKEN" placeholder:"SECRET" help:"A bearer token for /metrics, needed beyond loopback."`

	LogFormat string     `env:"DEMEFLOW_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
	LogLevel  slog.Level `env:"DEMEFLOW_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
}

// Validate is called by the parser.
func (c *serveCommand) Validate() error {
	switch all := slices.Contains(c.Roles, "all"); {
	case len(c.Roles) == 0:
		return nil // The parser says what is missing.
	case c.Server == "" && !all:
		return errors.New("a single role needs --server; `serve all` runs a server of its own")
	case c.Server != "" && (c.Listen != "" || c.Store != ""):
		return errors.New("--listen and --store are for the embedded server; leave them out, or --server")
	case c.Server == "" && c.Creds != "":
		return errors.New("the embedded server takes a token, not --creds")
	case c.WithStatistics && !all && !slices.Contains(c.Roles, "simulator"):
		return errors.New("--with-statistics is for the simulator")
	case c.Replicas < 1 || c.Replicas > 5:
		return errors.New("--replicas is from 1 to 5")
	case c.Patience < time.Second || c.Patience > time.Hour:
		return errors.New("--patience is from 1s to 1h")
	case c.MaxRuns < 1 || c.Drain < 0:
		return errors.New("--max-runs is at least 1, and --drain at least 0s")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context, console Console) error {
	defer limitThreads(c.threads())()
	roles := slices.Compact(slices.Sorted(slices.Values(c.Roles)))
	if slices.Contains(roles, "all") {
		roles = allRoles
	}
	env := worker.Env{Log: c.logger(console), Metrics: telemetry.New(result.Version()), Version: buildName(),
		Threads: c.threads(), Drain: c.Drain, MaxRuns: c.MaxRuns}

	// The probes answer while the service waits for its broker.
	var connected atomic.Pointer[bus.Bus]
	stopMetrics, err := c.monitor(env, func() bool {
		b := connected.Load()
		return b != nil && b.Connected() && ctx.Err() == nil
	})
	if err != nil {
		return err
	}
	defer stopMetrics()

	options, running, server := c.options(env.Log, env.Metrics), ctx, bus.Redact(c.Server)
	if c.Server == "" {
		var embedded *bus.Embedded
		if embedded, running, err = c.embed(ctx, env.Log); err != nil {
			return err
		}
		defer embedded.Close()
		options, server = bus.Options{Embedded: embedded, Token: c.token(), Log: env.Log, Metrics: env.Metrics}, embedded.URL()
	}
	options.Service, options.Replicas, options.Patience = true, c.Replicas, c.Patience
	options.StoreLimit = int64(c.StoreLimit)
	env.Bus, err = bus.Connect(running, options)
	if err == nil {
		defer env.Bus.Close()
		connected.Store(env.Bus)
		env.Log.Info("serving", "roles", strings.Join(roles, ","), "server", server, "threads", env.Threads, "version", env.Version)
		err = serveRoles(running, env, roles, c.WithStatistics)
	}
	if ctx.Err() != nil {
		env.Log.Info("stopped")
		return nil
	}
	return cmp.Or(context.Cause(running), err)
}

func (c *serveCommand) logger(console Console) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(console.Err, options))
	}
	return slog.New(slog.NewTextHandler(console.Err, options))
}
