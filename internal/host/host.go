// Package host is what a run may know of the machine: variables, directories,
// the clock, the terminal and its own path. Everything else is handed a Host,
// so that tests and the daemon can stand in for a caller.
package host

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/eks-cred/eks-cred/internal/environ"
	"github.com/eks-cred/eks-cred/internal/patient"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/userfile"
	"github.com/eks-cred/eks-cred/profiles"
)

// A Host is the surroundings of one run.
type Host struct {
	Env       environ.Env
	Home      string
	RulesFile string
	CacheDir  string // empty if there is nowhere to cache
	StateDir  string
	Now       func() time.Time
	Stderr    io.Writer
	Debug     bool
	IsPlugin  bool // it was started under the name of kubectl's plugin
	// Screen, if set, is told of long waits.
	Screen *Terminal

	diesOfInterrupt bool // false where the process handles Ctrl-C itself, as the daemon does
}

// Current is the host of this process.
func Current() Host {
	env := environ.Env(os.Environ())
	debug := !slices.Contains([]string{"", "0", "false"}, strings.ToLower(env.Get("EKS_CRED_DEBUG")))
	return Host{Now: time.Now, Stderr: os.Stderr, Debug: debug, IsPlugin: len(os.Args) > 0 && isPlugin(os.Args[0]), diesOfInterrupt: true}.In(env)
}

// In returns the host that a process started with env would find.
func (h Host) In(env environ.Env) Host {
	config, state, cache := defaultDirs(env)
	h.Env, h.Home = env, env.Home()
	h.RulesFile = cmp.Or(env.Get("EKS_CRED_CONFIG"), filepath.Join(cmp.Or(env.XDG("XDG_CONFIG_HOME"), config), "eks-cred", "config.yaml"))
	h.StateDir = filepath.Join(cmp.Or(env.XDG("XDG_STATE_HOME"), state), "eks-cred")
	if h.CacheDir = cmp.Or(env.CacheDir(), cache); h.CacheDir != "" {
		h.CacheDir = filepath.Clean(h.CacheDir)
	}
	if h.Home == "" {
		h.Home = string(filepath.Separator)
		if account, err := user.Current(); err == nil && account.HomeDir != "" {
			h.Home = account.HomeDir // as the AWS CLI finds its files
		}
	}
	return h
}

// Profiles says where the host's AWS files and rules are.
func (h Host) Profiles() profiles.Environment {
	return profiles.Environment{Getenv: h.Env.Get, Home: h.Home, RulesFile: h.RulesFile, OtherRulesFile: h.otherRules(runtime.GOOS)}
}

// Timeout is how long the network may be silent.
func (h Host) Timeout() time.Duration {
	timeout, _ := h.ParseTimeout()
	return timeout
}

// ParseTimeout gives the default beside an error.
func (h Host) ParseTimeout() (time.Duration, error) {
	text := strings.TrimSpace(h.Env.Get("EKS_CRED_TIMEOUT"))
	if text == "" {
		return patient.DefaultSilence, nil
	}
	if timeout, _ := time.ParseDuration(text); timeout > 0 && timeout <= time.Hour {
		return timeout, nil
	}
	return patient.DefaultSilence, problem.New(problem.Usage, "EKS_CRED_TIMEOUT is %.20q, which is not a time of up to an hour", text).Fix("set it to one such as 30s")
}

// Waiting tells the screen what for, unless done is called within a moment.
func (h Host) Waiting(what string) (done func()) {
	const moment = 3 * time.Second
	timer := time.AfterFunc(min(moment, h.Timeout()/2), func() { h.Screen.Say("eks-cred: waiting for %s", what) })
	return func() { timer.Stop() }
}

// Trace records a decision when debugging is on. Pass it no secret.
func (h Host) Trace(format string, args ...any) {
	if h.Debug {
		h.Say("debug: "+format, args...)
	}
}

// Say writes one line to stderr.
func (h Host) Say(format string, args ...any) {
	_, _ = fmt.Fprintf(h.Stderr, "eks-cred: %s\n", h.Typed(problem.Printable(fmt.Sprintf(format, args...))))
}

// OnTerminal returns a host that says things on the terminal, if one is free now.
func (h Host) OnTerminal() Host {
	if terminal := OpenTerminal(); terminal != nil {
		h.Stderr = terminal
	}
	return h
}

// SaysOnTerminal reports whether what Say writes is shown to a person.
func (h Host) SaysOnTerminal() bool {
	file, isFile := h.Stderr.(*os.File)
	_, isTerminal := h.Stderr.(*Terminal)
	return isTerminal || isFile && IsTerminal(file)
}

// Display shortens a path for a message.
func (h Host) Display(path string) string { return userfile.Abbreviate(path, h.Home) }
