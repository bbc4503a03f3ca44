//go:build unix

// Package superlink runs a real Flower server on loopback, with TLS and node
// authentication, for a test. Call [Start].
package superlink

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// A Server runs until its test ends.
type Server struct {
	Port int
	// Authority is the file of the certificate that vouches for it.
	Authority string

	tb       testing.TB
	bin, dir string
}

// Start returns once the server listens. Its certificate is for loopback, and for any other addresses given as IP:PORT.
func Start(tb testing.TB, others ...string) *Server {
	tb.Helper()
	s := &Server{tb: tb, bin: filepath.Dir(need.Flower(tb)), dir: tb.TempDir()}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.Port = free.Addr().(*net.TCPAddr).Port
	s.must(free.Close())
	certificate, key := s.certify(others)
	s.write("config.toml", fmt.Appendf(nil, "[superlink]\ndefault = 'test'\n[superlink.test]\naddress = '%s'\nroot-certificates = '%s'\n", s.Address(), s.Authority))

	server := s.command("flower-superlink", "--host", "127.0.0.1", "--port", fmt.Sprint(s.Port),
		"--ssl-ca-certfile", s.Authority, "--ssl-certfile", certificate, "--ssl-keyfile", key,
		"--enable-supernode-auth", "--disable-runtime-dependency-installation")
	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	server.Stdout, server.Stderr = log, log
	s.must(server.Start())
	tb.Cleanup(func() {
		_, _ = server.Wait(), log.Close() // it has been told to stop
		if text, _ := os.ReadFile(log.Name()); tb.Failed() {
			tb.Logf("the SuperLink's log ends:\n%s", text[max(len(text)-4000, 0):])
		}
	})
	for range 1800 {
		if conn, err := net.Dial("tcp", s.Address()); err == nil {
			s.must(conn.Close())
			return s
		}
		time.Sleep(100 * time.Millisecond)
	}
	tb.Fatal("the SuperLink does not listen")
	return nil
}

// Address is where the server listens.
func (s *Server) Address() string { return fmt.Sprint("127.0.0.1:", s.Port) }

// Register admits the node with that public key, in OpenSSH's form.
func (s *Server) Register(key []byte) {
	s.tb.Helper()
	if output, err := s.command("flwr", "supernode", "register", s.write(rand.Text()+".pub", key), "test").CombinedOutput(); err != nil {
		s.tb.Errorf("%v: %s", err, output)
	}
}

// Run runs the example app to its end, and returns its log. Each setting is as name=value.
func (s *Server) Run(start, result string, nodes, rounds int, settings ...string) string {
	s.tb.Helper()
	module, err := exec.CommandContext(s.tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}").Output()
	s.must(err)
	app := s.tb.TempDir()
	s.must(os.CopyFS(app, os.DirFS(filepath.Join(strings.TrimSpace(string(module)), "fl-uplink/flower/example"))))
	config := fmt.Sprintf("start='%s' result='%s' nodes=%d rounds=%d %s", start, result, nodes, rounds, strings.Join(settings, " "))
	output, err := s.command("flwr", "run", app, "test", "--stream", "--run-config", config).CombinedOutput()
	if written, _ := os.ReadDir(result); err != nil || len(written) == 0 || strings.Contains(string(output), "Traceback") {
		s.tb.Fatalf("the run failed (%v):\n%s", err, output)
	}
	return string(output)
}

// command keeps Flower from the internet and from the user's own settings.
func (s *Server) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.tb.Context(), 8*time.Minute)
	s.tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.Env = s.dir, []string{
		"PATH=" + s.bin + ":" + os.Getenv("PATH"), "HOME=" + s.dir, "FLWR_HOME=" + s.dir, "PYTHONUTF8=1",
		"FLWR_TELEMETRY_ENABLED=0", "FLWR_DISABLE_UPDATE_CHECK=1", "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION=1",
	}
	// The SuperLink stops its own children when it is asked politely.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	return cmd
}

// certify makes an authority, and returns the files of a certificate from it.
func (s *Server) certify(others []string) (certificateFile, keyFile string) {
	addresses := []net.IP{{127, 0, 0, 1}}
	for _, other := range others {
		address, err := netip.ParseAddrPort(other)
		s.must(err)
		addresses = append(addresses, address.Addr().AsSlice())
	}
	issue := func(name string, template, parent *x509.Certificate, signer *ecdsa.PrivateKey) (string, *x509.Certificate, *ecdsa.PrivateKey) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		s.must(err)
		if parent == nil {
			parent, signer = template, key
		}
		template.Subject, template.BasicConstraintsValid = pkix.Name{CommonName: name}, true
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
		s.must(err)
		certificate, err := x509.ParseCertificate(der)
		s.must(err)
		return s.write(name+".crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), certificate, key
	}
	authorityFile, authority, signer := issue("authority", &x509.Certificate{IsCA: true, KeyUsage: x509.KeyUsageCertSign}, nil, nil)
	certificateFile, _, key := issue("server", &x509.Certificate{IPAddresses: addresses}, authority, signer)
	der, err := x509.MarshalECPrivateKey(key)
	s.must(err)
	s.Authority = authorityFile
	return certificateFile, s.write("server.key", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}

func (s *Server) write(name string, data []byte) (path string) {
	path = filepath.Join(s.dir, name)
	s.must(os.WriteFile(path, data, 0o600))
	return path
}

func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
