package cli

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/telemetry"
	"github.com/demeflow/demeflow/shared/fault"
	"github.com/demeflow/demeflow/shared/output/result"
)

// localServer is where `serve all` listens unless it is told otherwise.
const localServer = "127.0.0.1:4222"

// brokerFlags say how to reach a cluster.
type brokerFlags struct {
	Server  string `env:"DEMEFLOW_SERVER" placeholder:"URL" help:"The NATS server, or several with commas between."`
	Token   string `env:"DEMEFLOW_TOKEN" placeholder:"SECRET" help:"The server's token. Prefer the variable: other users can see a flag."`
	Creds   string `env:"DEMEFLOW_CREDS" placeholder:"FILE" help:"A NATS credentials file."`
	TLSCA   string `name:"tls-ca" env:"DEMEFLOW_TLS_CA" placeholder:"FILE" help:"Require TLS, and trust this certificate authority."`
	TLSCert string `name:"tls-cert" env:"DEMEFLOW_TLS_CERT" placeholder:"FILE" help:"This side's certificate."`
	TLSKey  string `name:"tls-key" env:"DEMEFLOW_TLS_KEY" placeholder:"FILE" help:"This side's private key."`
}

// token drops the newline that ends a secret made from a file.
func (f *brokerFlags) token() string { return strings.TrimSpace(f.Token) }

func (f *brokerFlags) options(log *slog.Logger, metrics *telemetry.Metrics) bus.Options {
	return bus.Options{URL: cmp.Or(f.Server, "nats://"+localServer), Token: f.token(), Creds: f.Creds,
		CA: f.TLSCA, Cert: f.TLSCert, Key: f.TLSKey, Log: log, Metrics: metrics}
}

// withCluster connects a user's command to the cluster for the time of use.
func (f *brokerFlags) withCluster(ctx context.Context, console Console, use func(*bus.Bus) error) error {
	b, err := bus.Connect(ctx, f.options(warnings(console.Err), telemetry.New(result.Version())))
	if err != nil {
		return err
	}
	defer b.Close()
	return use(b)
}

// runArgument names a run on a cluster.
type runArgument struct {
	Name        string `arg:"" name:"run" help:"The run, as submit printed it, or enough of its start."`
	brokerFlags `group:"Cluster"`
}

// withRun connects to the cluster and finds the run.
func (a *runArgument) withRun(ctx context.Context, console Console, use func(b *bus.Bus, run string) error) error {
	return a.withCluster(ctx, console, func(b *bus.Bus) error {
		runs, err := b.Runs(ctx)
		if err != nil {
			return err
		}
		if _, exact := runs[a.Name]; exact {
			return use(b, a.Name)
		}
		matches := slices.DeleteFunc(slices.Sorted(maps.Keys(runs)), func(run string) bool { return !strings.HasPrefix(run, a.Name) })
		switch {
		case len(matches) == 0 || a.Name == "":
			return fault.Usage("the cluster has no run %q; see demeflow list", a.Name)
		case len(matches) > 1:
			return fault.Usage("%d runs start with %q; give more of the name, from demeflow list", len(matches), a.Name)
		}
		return use(b, matches[0])
	})
}
