package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/kubeconfig"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/yamledit"
	"github.com/eks-cred/eks-cred/profiles"
)

// ConvertOptions adjust Convert. Command and Signer are required.
type ConvertOptions struct {
	// Command is the absolute path or the bare name that the entries will run.
	Command string
	// Contexts limits the work to the users of these contexts.
	Contexts []string
	// Signer says who would sign a call.
	Signer func(Call) Signer
	// Confirm is asked about a user whose signer would or might change. Nil declines.
	Confirm func(Entry) bool
	// Lookup, if set, is asked for the ARN and the server of a cluster that the
	// entry knows only by name, also in a user that runs eks-cred already. The
	// ARN is taken if that server is the entry's.
	Lookup func(Call) (Cluster, error)
}

// Convert makes the users that run the AWS CLI or aws-iam-authenticator run
// eks-cred. Those that run it already get the new Command if theirs is gone,
// or if Command is a bare name.
func Convert(ctx context.Context, target Target, options ConvertOptions) (Report, error) {
	if options.Command == "" || options.Signer == nil {
		return Report{}, problem.New(problem.Usage, "install: ConvertOptions need a Command and a Signer")
	}
	if options.Lookup != nil {
		options.Lookup = remembering(options.Lookup)
	}
	plan := func(all files, confirm func(Entry) bool) ([]Entry, error) {
		selected, err := all.selector(options.Contexts)
		if err != nil {
			return nil, err
		}
		c := converter{ConvertOptions: options, all: all, uses: all.uses(), selected: selected}
		c.Confirm = confirm
		var entries []Entry
		for _, f := range all {
			if err := f.loadUndo(target.StateDir); err != nil {
				return nil, err
			}
			changes := c.convertFile(f)
			f.spareAnchors(changes)
			f.rewriteUsers(f.doc, changes)
			if err := f.remember(changes); err != nil {
				return nil, err
			}
			entries = append(entries, entriesOf(changes)...)
		}
		return entries, nil
	}
	return target.update(ctx, edit{plan: plan, confirm: options.Confirm, command: options.Command})
}

type converter struct {
	ConvertOptions
	all      files
	uses     map[string][]use
	selected func(*file, string) bool
}

func (c converter) convertFile(f *file) []*userChange {
	var changes []*userChange
	// The file may also be used alone, and the entry must be right either way.
	ownUses := files{f}.uses()
	for i, user := range f.items(users) {
		change, exec := f.newChange(i), execOf(user)
		tool := toolOf(exec)
		if exec.Get("command").Text() == c.Command {
			tool = eksCred
		}
		if tool == unrelated || !c.selected(f, change.Name) {
			continue
		}
		changes = append(changes, change)
		uses := ownUses[change.Name]
		if _, winner := c.all.find(users, change.Name); winner == f {
			uses = slices.Concat(uses, c.uses[change.Name])
		} else {
			change.Note = fmt.Sprintf("kubectl uses the user of this name in %s instead", winner.Path)
		}
		switch {
		case tool == wrapper:
			change.leave(Ignored, "it runs through %s, which may supply credentials; put eks-cred inside that command by hand", exec.Get("command").Text())
		case tool == eksCred && c.wouldBreakOtherSystem(exec):
			change.leave(Failed, "it runs %s, a path of another system; for both to use this file: eks-cred install --portable", exec.Get("command").Text())
		case tool == eksCred && c.Lookup != nil && !f.ReadOnly && c.completes(change, exec, uses):
		case tool == eksCred && c.upToDate(exec):
			change.Outcome = Unchanged
		case f.ReadOnly:
			change.leave(Failed, readOnlyReason)
		case tool == eksCred:
			change.Outcome, change.reach, change.exec = Updated, anyUser, exec.With("command", yamledit.NewString(c.Command))
		default:
			c.convert(change, exec, uses, c.Command)
		}
		change.exec = change.exec.Packed()
	}
	return changes
}

// isBare knows the separators of every system, as WSL and Windows often share a kubeconfig.
func isBare(command string) bool { return !strings.ContainsAny(command, `/\`) }

func (c converter) wouldBreakOtherSystem(exec *yamledit.Value) bool {
	return host.IsForeign(runtime.GOOS, exec.Get("command").Text()) && !isBare(c.Command) && !host.IsForeign(runtime.GOOS, c.Command)
}

// upToDate keeps a bare name, which suits a shared file, and another copy that
// is still there.
func (c converter) upToDate(exec *yamledit.Value) bool {
	command := exec.Get("command").Text()
	if command == c.Command || isBare(command) {
		return true
	}
	if isBare(c.Command) {
		return false
	}
	_, err := os.Stat(command)
	return !filepath.IsAbs(command) || !errors.Is(err, fs.ErrNotExist)
}

func (c converter) convert(change *userChange, exec *yamledit.Value, uses []use, command string) {
	args, request, err := parseCall(exec)
	if err != nil {
		change.leave(Failed, "eks-cred cannot take over its arguments: %s", problem.From(err).Cause)
		return
	}
	if _, err := profiles.ParseCluster(request.Cluster.Name); err != nil {
		change.leave(Ignored, "%q is not the name of an EKS cluster", request.Cluster.Name)
		return
	}
	args = args.InOwnForm()
	server, oneServer := serverOf(uses)
	request.Server = server
	if cluster := kubeconfig.ClusterAmong(request, namesAround(change.Name, uses)); oneServer && cluster != request.Cluster && args.ClusterID == "" {
		args.Cluster, args.Region = cluster.String(), ""
	} else if !request.Cluster.HasARN() {
		if found := c.lookUp(change, exec, uses); found != "" {
			args.Cluster, args.Region = found, ""
		}
	}
	signer := func(exec *yamledit.Value, original bool) Signer {
		return c.Signer(Call{Args: exec.Get("args").Texts(), Env: variablesOf(exec), Server: server, Original: original, Command: exec.Get("command").Text()})
	}
	change.Before = signer(exec, toolOf(exec) == oldTool)

	// As a flag, the profile beats keys that were left in the shell. One without
	// credentials of its own relies on just such keys, and so does one beside
	// the entry's own keys.
	profile, moved := variablesOf(exec).Get("AWS_PROFILE"), false
	if profile != "" && args.Profile == "" && args.As == "" && !hasVariable(exec, "AWS_ACCESS_KEY_ID") && !hasVariable(exec, "AWS_WEB_IDENTITY_TOKEN_FILE") {
		withFlag := args
		withFlag.Profile = profile
		change.exec = withoutVariables(pluginExec(exec, command, withFlag.Words()), func(name string) bool { return name == "AWS_PROFILE" })
		change.After = signer(change.exec, false)
		moved = change.After.Profile == profile
	}
	if !moved {
		change.exec = pluginExec(exec, command, args.Words())
		change.After = signer(change.exec, false)
	}
	change.Args = change.exec.Get("args").Texts()

	switch was, now, differ := change.Before.ChangeTo(change.After); {
	case change.Before.Uncertain || change.After.Uncertain:
		change.Reason = "another identity might sign"
	case change.Before.ID != change.After.ID || differ && c.Lookup != nil:
		change.Before, change.After, change.Reason = was, now, "another identity would sign"
	case differ: // whoever names a profile in the shell commonly does so for every call
		change.Note = "another identity signs in other shells; before: " + was.Description + "; after: " + now.Description
	case change.Before.ID != "":
		change.reach = anyUser
	}
	change.Outcome = Unconfirmed
	if change.Reason != "" && !c.Confirm(change.Entry) {
		change.exec = nil
		return
	}
	change.Outcome = Converted
}

// namesAround lists the names of a user, its contexts and their clusters.
func namesAround(user string, uses []use) []string {
	names := []string{user}
	for _, u := range uses {
		names = append(names, u.context, u.cluster)
	}
	return names
}

// serverOf returns the server that a user's contexts lead to, and false if there are several.
func serverOf(uses []use) (string, bool) {
	server := ""
	for _, u := range uses {
		switch {
		case server == "":
			server = u.server
		case u.server != "" && normalServer(u.server) != normalServer(server):
			return "", false
		}
	}
	return server, true
}
