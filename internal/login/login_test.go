package login

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/eks-cred/eks-cred/internal/creds"
	"github.com/eks-cred/eks-cred/internal/host"
)

func TestAHelperHasAsLongAsALoginWithAPersonPresent(t *testing.T) {
	present := Person{terminal: host.NewTerminal(strings.NewReader(""), io.Discard)}
	if got := present.forHelper(creds.Mode{}).HelperTime; got != 10*time.Minute {
		t.Errorf("it has %s", got)
	}
	if got := present.Away().forHelper(creds.Mode{}).HelperTime; got != 0 {
		t.Errorf("with nobody there it has %s in place of its own limit", got)
	}
}
