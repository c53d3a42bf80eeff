package kubeconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/yamledit"
)

// The search parses the file again for every halving, which takes minutes at the largest size.
func TestOnlyASmallFileIsSearchedForItsFault(t *testing.T) {
	const mistyped = "users:\n- name: a\n  user: 5\n"
	path := filepath.Join(t.TempDir(), "config")
	for padding, want := range map[int]string{
		1:                    "is not a valid kubeconfig: it goes wrong near line 3",
		yamledit.MaxSearched: "is not a valid kubeconfig",
	} {
		if err := os.WriteFile(path, []byte(mistyped+strings.Repeat("#", padding)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(host.Host{}, path); err == nil || !strings.HasSuffix(err.Error(), want+" [bad-kubeconfig]") {
			t.Errorf("with %d more bytes: got %v, want %q", padding, err, want)
		}
	}
}

func TestAFaultIsPlacedAmongManyEntries(t *testing.T) {
	entries := func(from int) (text string) {
		for i := range 10 {
			text += fmt.Sprintf("- name: u%d\n  user:\n    token: %s\n", from+i, strings.Repeat("x", yamledit.MaxSearched/19))
		}
		return text
	}
	small, large := "- name: u1\n  user: &x\n    token: t\n", entries(0)
	for _, c := range []struct{ users, want string }{
		{large + "- name: a\n  user:\n    client-key-data: a.b\n" + entries(10), "near line 34 is not base64"},
		{large + "- name: u3\n" + entries(10), "near line 32"},
		{small + "- name: a\n  user: *x\n- name: b\n  user: 5\n", "near line 8"},
		{"- name: 'a\n" + small, "near line 2"},
		{small + "- name: a\n user: {}\n", "near line 6"},
		{small + "- name: a\n  user\n", "near line 6"},
		{small + "current-context a\n", "near line 5"},
	} {
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, []byte("users:\n"+c.users), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(host.Host{}, path); err == nil || !strings.Contains(err.Error(), c.want+" [") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
