package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/demeflow/demeflow/shared/testkit"
)

const secret = "correct-horse-battery"

func TestListeningWidelyNeedsCredentials(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0"} {
		start(t, "serve", "all", "--store", t.TempDir(), "--metrics", "off", "--listen", address).fails(2, "DEMEFLOW_TOKEN")
		start(t, "serve", "all", "--store", t.TempDir(), "--listen", "127.0.0.1:0", "--metrics", address).fails(2, "DEMEFLOW_METRICS_TOKEN")
	}
}

// certificate writes a self-signed certificate for loopback, good for either side, and its key.
func certificate(t *testing.T) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}},
		IsCA: true, BasicConstraintsValid: true}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	save := func(kind string, data []byte) string {
		return testkit.Write(t, t.TempDir(), "file.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
	}
	return save("CERTIFICATE", signed), save("PRIVATE KEY", encoded)
}

func TestTokenAndTLSAreEnforcedAndNeverShown(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	stranger, _ := certificate(t)
	tls := []string{"--tls-ca", cert, "--tls-cert", cert, "--tls-key", key}
	service, url := serveAll(t, slices.Concat(tls, []string{"--token", secret + "\n", "--metrics-token", secret, "--log-level=debug"})...)
	var shown []string
	client := func(args ...string) *process {
		p := start(t, args...)
		p.wait()
		shown = append(shown, p.out.String(), p.err.String())
		return p
	}
	client(slices.Concat([]string{"list", "--server", url}, tls)...).fails(2, "refused the credentials")
	client(slices.Concat([]string{"DEMEFLOW_TOKEN=not-" + secret, "list", "--server", url}, tls)...).fails(2, "refused the credentials")
	client("DEMEFLOW_TOKEN="+secret, "list", "--server", url, "--tls-ca", cert).fails(1, "connect to")
	client("DEMEFLOW_TOKEN="+secret, "list", "--server", url, "--tls-ca", stranger).fails(1, "certificate")
	client("DEMEFLOW_TOKEN="+secret, "DEMEFLOW_METRICS_TOKEN="+secret, "serve", "--help").succeeds()
	client(slices.Concat([]string{"DEMEFLOW_TOKEN=" + secret, "DEMEFLOW_SERVER=" + url, "list"}, tls)...).succeeds()

	out := t.TempDir()
	withToken := strings.Replace(url, "//", "//"+secret+"@", 1)
	client(slices.Concat([]string{"run", tiny.write(t), "--out", out, "--server", withToken}, tls)...).succeeds()
	for _, text := range results(t, out) {
		shown = append(shown, string(text))
	}
	if status, _ := service.get("/metrics", "guess"); status != http.StatusUnauthorized {
		t.Errorf("the metrics answered %d to a wrong token", status)
	}
	status, metrics := service.get("/metrics", secret)
	if all := strings.Join(append(shown, metrics, service.err.String()), "\n"); status != http.StatusOK || strings.Contains(all, secret) {
		t.Errorf("the metrics answered %d; the secret was shown %d times", status, strings.Count(all, secret))
	}
}

// Without --tls-ca, a server's certificate is checked against the system's authorities, or against the binary's if the system has none.
func TestAServerIsTrustedByTheSystemsAuthorities(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	url := startBrokers(t, 1, fmt.Sprintf("tls {cert_file: %q, key_file: %q}", cert, key)).url
	serve(t, "all", "--server", url, "--tls-ca", cert)
	trusting(t, cert, "demeflow", "run", tiny.write(t), "--out", t.TempDir(), "--server", url).succeeds()
	trusting(t, os.DevNull, "demeflow", "list", "--server", url).fails(1, "unknown authority")
}

// trusting starts a program on a system whose authorities are those in one file.
func trusting(t *testing.T, authorities, program string, args ...string) *process {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its authorities from files")
	}
	cmd := command(t, program, args...)
	cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+authorities, "SSL_CERT_DIR="+t.TempDir())
	return launch(t, cmd)
}

// The image has no authorities of its own. No test can hold the key of a public certificate, so an authority's
// own stands for those that it has signed.
func TestAPublicCertificateVerifiesOnASystemWithoutRoots(t *testing.T) {
	t.Parallel()
	const public = "/etc/ssl/certs/ISRG_Root_X1.pem"
	if _, err := os.Stat(public); err != nil {
		t.Skipf("this machine lacks Let's Encrypt's certificate: %v", err)
	}
	trusting(t, os.DevNull, "verify", public).succeeds()
}

// verify checks a certificate as a TLS client without --tls-ca does.
func verify(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	block, _ := pem.Decode(text)
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err == nil {
		_, err = certificate.Verify(x509.VerifyOptions{})
	}
	return err
}

func TestACredentialsFileOpensAnOperatorsServer(t *testing.T) {
	t.Parallel()
	config, creds := operator(t)
	url := startBrokers(t, 1, config).url
	start(t, "list", "--server", url).fails(2, "refused the credentials")
	start(t, "serve", "all", "--server", url, "--metrics", "off", "--creds", creds+".absent").fails(2, "--creds")
	serve(t, "all", "--server", url, "--creds", creds)
	demeflow(t, "DEMEFLOW_CREDS="+creds, "run", tiny.write(t), "--out", t.TempDir(), "--server", url)
}

// operator returns the configuration of a server that trusts signed users, and such a user's file.
func operator(t *testing.T) (config, creds string) {
	pair := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		key, err := create()
		must(t, err)
		public, err := key.PublicKey()
		must(t, err)
		return key, public
	}
	sign := func(claims jwt.Claims, key nkeys.KeyPair) string {
		token, err := claims.Encode(key)
		must(t, err)
		return token
	}
	operatorKey, operatorID := pair(nkeys.CreateOperator)
	accountKey, accountID := pair(nkeys.CreateAccount)
	_, systemID := pair(nkeys.CreateAccount)
	userKey, userID := pair(nkeys.CreateUser)
	account := jwt.NewAccountClaims(accountID)
	account.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1}
	seed, err := userKey.Seed()
	must(t, err)
	file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), accountKey), seed)
	must(t, err)
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}",
		sign(jwt.NewOperatorClaims(operatorID), operatorKey), systemID, sign(jwt.NewAccountClaims(systemID), operatorKey),
		accountID, sign(account, operatorKey)), testkit.Write(t, t.TempDir(), "user.creds", string(file))
}
