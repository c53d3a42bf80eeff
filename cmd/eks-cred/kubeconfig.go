package main

// What install, uninstall, add and sync have in common.

import (
	"context"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/eks-cred/eks-cred/install"
	"github.com/eks-cred/eks-cred/internal/discover"
	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/kubeconfig"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/userfile"
)

// A kubeconfigEdit is the flags and the output of a command that edits kubeconfigs.
type kubeconfigEdit struct {
	*app
	path             string
	contexts         []string
	dryRun, portable bool
	yes              bool
	format           *format
}

func (k *kubeconfigEdit) bind(cmd *cobra.Command) {
	k.format = bindFormat(cmd)
	cmd.PreRun = func(*cobra.Command, []string) {
		// An edit holds its files several times over, and by default Go lets garbage double that.
		if k.host.Env.Get("GOGC") == "" {
			debug.SetGCPercent(25)
		}
	}
	flags := cmd.Flags()
	flags.StringVar(&k.path, "kubeconfig", "", "edit this `file` (default: those of KUBECONFIG, or ~/.kube/config)")
	flags.BoolVar(&k.dryRun, "dry-run", false, "print a diff, and write nothing")
}

func (k *kubeconfigEdit) bindPortable(flags *pflag.FlagSet) {
	flags.BoolVar(&k.portable, "portable", false, "run eks-cred by its name and not its path, for a file that others share")
}

func (k *kubeconfigEdit) bindSelection(flags *pflag.FlagSet, yesUsage string) {
	flags.StringArrayVar(&k.contexts, "context", nil, "only the user of the context with this `name`; repeatable")
	flags.BoolVarP(&k.yes, "yes", "y", false, yesUsage)
}

func (k *kubeconfigEdit) selected() []string {
	return slices.DeleteFunc(k.contexts, func(name string) bool { return strings.TrimSpace(name) == "" })
}

func (k *kubeconfigEdit) target() install.Target {
	return install.Target{
		Files: kubeconfig.FilesToEdit(k.host, k.path), StateDir: k.host.StateDir, DryRun: k.dryRun,
		Now: k.host.Now, Signer: discover.NewForecast(k.host).Signer, WhileLocked: postponeSignals,
	}
}

// command is what the entries run.
func (k *kubeconfigEdit) command() (string, error) {
	command := "eks-cred"
	if !k.portable && !k.sharesAcrossWSL() {
		executable, err := k.host.Executable()
		if err != nil {
			return "", problem.New(problem.Usage, "cannot tell where eks-cred is installed: %v", err).Fix("add --portable")
		}
		command = executable
	}
	if file, fix := kubeconfig.Forbidden(k.host, command); file != "" {
		k.host.Say("warning: %s keeps kubectl from running eks-cred; %s", file, fix)
	}
	return command, nil
}

// sharesAcrossWSL reports whether entries should run eks-cred by its name, since no path suits both sides.
func (k *kubeconfigEdit) sharesAcrossWSL() bool {
	for _, path := range kubeconfig.FilesToEdit(k.host, k.path) {
		if !host.IsAcrossWSL(runtime.GOOS, k.host.Env, userfile.RealPath(path)) {
			continue
		}
		if _, err := exec.LookPath("eks-cred"); err != nil {
			k.host.Say("warning: if both Windows and WSL use %s, put eks-cred on the PATH of both, and run: eks-cred install --portable", k.host.Display(path))
			return false
		}
		k.host.Say("both Windows and WSL may use %s, so its entries run eks-cred by its name; put it on the PATH of both", k.host.Display(path))
		return true
	}
	return false
}

// confirm asks about an entry. A dry run shows what a run without a terminal would do.
func (k *kubeconfigEdit) confirm(ctx context.Context, question string) func(install.Entry) bool {
	var terminal *host.Terminal
	if !k.yes && !k.dryRun {
		terminal = k.terminal()
	}
	return func(entry install.Entry) bool {
		if terminal == nil {
			return k.yes
		}
		for _, line := range k.describe(entry) {
			terminal.Say("%s", k.host.Typed(line))
		}
		answer, err := terminal.Ask(ctx, question+" [y/N] ")
		if err != nil {
			terminal = nil
		}
		return agrees(answer, err)
	}
}

func agrees(answer string, err error) bool {
	return err == nil && slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}
