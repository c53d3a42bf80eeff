package awsapi

import (
	"crypto/x509"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// The system's roots are read once in a process, so the test runs in another.
func TestRootsInABareImage(t *testing.T) {
	if os.Getenv("SSL_CERT_FILE") != os.DevNull {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestRootsInABareImage")
		child.Env = []string{"SSL_CERT_FILE=" + os.DevNull, "SSL_CERT_DIR=" + t.TempDir()}
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	roots, err := new(Client).readCABundle()
	if err != nil || roots == nil {
		t.Fatalf("got %v, %v", roots, err)
	}
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil && certificate.Subject.CommonName == "Amazon Root CA 1" {
			if _, err := certificate.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: certificate.NotBefore}); err != nil {
				t.Error(err)
			}
			return
		}
	}
	t.Error("Amazon's root is not among them")
}
