package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/demeflow/demeflow/shared/cluster/bus"
	"github.com/demeflow/demeflow/shared/cluster/worker"
	"github.com/demeflow/demeflow/shared/fault"
)

// guardedAddress resolves an address to listen on, which must be loopback unless there is a secret.
func guardedAddress(flag, address, secret, variable string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, fault.Usage("%s: %w; write HOST:PORT", flag, err)
	case !resolved.IP.IsLoopback() && secret == "":
		return nil, fault.Usage("%s %s lets other machines in without credentials; set %s, or listen on 127.0.0.1", flag, address, variable)
	}
	return resolved, nil
}

// listenForMetrics opens the port of the metrics and probes.
func listenForMetrics(address, token string) (net.Listener, error) {
	resolved, err := guardedAddress("--metrics", address, token, "DEMEFLOW_METRICS_TOKEN")
	if err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", resolved)
}

func (c *serveCommand) monitor(env worker.Env, ready func() bool) (stop func(), err error) {
	if c.Metrics == "off" {
		return func() {}, nil
	}
	token := strings.TrimSpace(c.MetricsToken)
	listener, err := listenForMetrics(cmp.Or(c.Metrics, defaultMetrics), token)
	if err != nil && c.Metrics == "" { // Several services share this machine.
		listener, err = listenForMetrics("127.0.0.1:0", token)
	}
	if err != nil {
		return nil, err
	}
	env.Log.Info("metrics and probes", "address", listener.Addr().String())
	return env.Metrics.Serve(listener, token, ready), nil
}

func (c *serveCommand) embed(ctx context.Context, log *slog.Logger) (*bus.Embedded, context.Context, error) {
	address, err := guardedAddress("--listen", cmp.Or(c.Listen, localServer), c.token(), "DEMEFLOW_TOKEN")
	if err != nil {
		return nil, nil, err
	}
	config, err := c.serverTLS()
	if err != nil {
		return nil, nil, fault.Usage("%w; give PEM files to --tls-cert and --tls-key, and to --tls-ca if clients have certificates", err)
	}
	store := cmp.Or(c.Store, "demeflow-store")
	return bus.Embed(ctx, bus.EmbeddedOptions{Store: store, Listen: address, Token: c.token(), TLS: config, Log: log, Lasting: true})
}

// serverTLS makes the TLS flags the embedded server's: with an authority, clients need certificates too.
func (c *serveCommand) serverTLS() (*tls.Config, error) {
	if c.TLSCert == "" && c.TLSKey == "" && c.TLSCA == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	if err != nil || c.TLSCA == "" {
		return config, err
	}
	authority, err := os.ReadFile(c.TLSCA)
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if err == nil && !config.ClientCAs.AppendCertsFromPEM(authority) {
		err = errors.New(c.TLSCA + " holds no certificate")
	}
	return config, err
}
