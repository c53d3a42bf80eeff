package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/shell"
	"github.com/eks-cred/eks-cred/internal/yamledit"
)

// A Cluster is what Add writes: a cluster, a user and the context that joins them.
type Cluster struct {
	// ARN names the cluster entry and, without an alias, the other two.
	ARN string
	// Alias names the context and the user, so that one cluster can have
	// contexts with different identities.
	Alias string
	// OtherAliases are what Sync tries if the alias is taken.
	OtherAliases []string
	Server       string
	CAData       string // base64, as EKS returns it
	ProxyURL     string
	// Args are what eks-cred is run with.
	Args []string
	// Keep says what stays of the user that the context has.
	Keep Keep
}

// Keep is a part of a user.
type Keep int

// The parts.
const (
	KeepNothing   Keep = iota
	KeepVariables      // and its name, as Args rely on its AWS_ variables
	KeepUser           // all of it, so that Args do not count
)

// AddOptions adjust Add.
type AddOptions struct {
	// Command is the path or name that the entries run.
	Command string
	// OnlyNew passes over the clusters that a context already leads to, and
	// changes no existing entry.
	OnlyNew bool
	// MakeCurrent switches to the context of the last cluster.
	MakeCurrent bool
}

// Add writes entries for clusters. An entry that exists is updated in the file
// that defines it, and keeps the settings that Add has no say in, such as a
// namespace. New ones go beside their cluster, or else into the first file.
func Add(ctx context.Context, target Target, list []Cluster, options AddOptions) (Report, error) {
	if options.Command == "" {
		return Report{}, problem.New(problem.Usage, "install: AddOptions.Command is empty")
	}
	plan := func(all files, _ func(Entry) bool) ([]Entry, error) {
		a := newAdder(all, options)
		a.signer = target.Signer
		entries := make([]Entry, len(list))
		for i, cluster := range list {
			entries[i] = a.add(cluster)
		}
		for _, f := range a.all {
			if err := f.finishAdding(target.StateDir); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	return target.update(ctx, edit{plan: plan, command: options.Command})
}

type adder struct {
	AddOptions
	signer func(Call) Signer
	all    files
	uses   map[string][]use
	// reached has a context for each cluster name and server that one leads to.
	reached map[string]use
}

func newAdder(all files, options AddOptions) *adder {
	a := &adder{AddOptions: options, all: all, uses: all.uses(), reached: map[string]use{}}
	for _, user := range slices.Sorted(maps.Keys(a.uses)) {
		for _, u := range a.uses[user] {
			if u.server != "" {
				a.reached[u.cluster], a.reached[normalServer(u.server)] = u, u
			}
		}
	}
	return a
}

func (a *adder) add(c Cluster) Entry {
	name := cmp.Or(c.Alias, c.ARN)
	if a.OnlyNew {
		if entry, known := a.known(c); known {
			return entry
		}
	}
	cluster, home := a.all.find(clusters, c.ARN)
	if home == nil {
		home = a.all[0]
	}
	context, contextHome := a.all.find(contexts, name)
	formerName, userName := cmp.Or(context.Get("user").Text(), name), name
	if c.Keep != KeepNothing {
		userName = formerName
	}
	user, _ := a.all.find(users, userName)
	entry := Entry{Name: name, File: home.Path, Outcome: Added, Args: c.Args}
	if contextHome != nil {
		entry.File, entry.Line, entry.Outcome = contextHome.Path, context.Line(), Unchanged
	}
	if entry.Reason = a.conflict(c, name, userName); entry.Reason != "" {
		entry.Outcome = Failed
		return entry
	}
	if a.OnlyNew {
		// Deleting a context leaves its user and its cluster, and they stay as they are.
		if user != nil {
			entry.Args, entry.Note = nil, "it has the user of that name that was there; add the cluster by its ARN to update that"
		}
		if cluster != nil && normalServer(cluster.Get("server").Text()) != normalServer(c.Server) {
			entry.Note = staleServerNote
		}
	}
	exec := newExec(user.Get("exec"), a.Command, c.Args)
	switch c.Keep {
	case KeepVariables:
		exec = exec.With("env", user.Get("exec", "env"))
	case KeepUser:
		exec, entry.Args = user.Get("exec"), nil
	}
	if !a.OnlyNew {
		former, _ := a.all.find(users, formerName)
		a.showSigners(&entry, former.Get("exec"), exec)
		notes := []string{a.displaced(c, userName, context), a.sharers(c, name, userName, exec), tunnelNote(cluster, c)}
		entry.Note = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	}
	context = context.With("cluster", yamledit.NewString(c.ARN)).With("user", yamledit.NewString(userName))
	changed := []bool{
		a.put(home, clusters, c.ARN, clusterSettings(cluster, c)),
		a.put(home, users, userName, user.With("exec", exec)),
		a.put(home, contexts, name, context),
	}
	if entry.Outcome == Unchanged && slices.Contains(changed, true) {
		entry.Outcome = Updated
	}
	if a.MakeCurrent {
		a.makeCurrent(home, name)
	}
	return entry
}

func (a *adder) showSigners(entry *Entry, before, after *yamledit.Value) {
	if a.signer == nil || toolOf(before) != eksCred && toolOf(before) != oldTool {
		return
	}
	if was, now, differ := a.signer(callOf(before, "")).ChangeTo(a.signer(callOf(after, ""))); differ {
		entry.Before, entry.After = was, now
	}
}

// sharers names the other contexts whose signer changes along with a user.
func (a *adder) sharers(c Cluster, context, userName string, exec *yamledit.Value) string {
	var others []string
	for _, u := range a.uses[userName] {
		if u.context != context {
			others = append(others, strconv.Quote(u.context))
		}
	}
	user, _ := a.all.find(users, userName)
	if len(others) == 0 || c.Keep != KeepNothing || yamledit.Equal(user.Get("exec"), exec) {
		return ""
	}
	note := "the same user serves " + problem.List(others, 10) + ", whose signer is replaced too"
	var shown Entry
	if a.showSigners(&shown, user.Get("exec"), exec); shown.Before.Description != "" {
		note += ": it was " + shown.Before.Description
	}
	return note
}

const staleServerNote = "its server is not the one that EKS reports; add the cluster by its ARN to update it"

// displaced says how the context signed until now, if someone else may sign from now on.
func (a *adder) displaced(c Cluster, name string, context *yamledit.Value) string {
	if c.Keep == KeepUser {
		return "its user runs another program, and is kept; to replace it, pass --profile or --as"
	}
	if former := context.Get("user").Text(); former != "" && former != name {
		return fmt.Sprintf("its user was %q", former)
	}
	user, _ := a.all.find(users, name)
	exec := user.Get("exec")
	var was []string
	for _, variable := range exec.Get("env").Items() {
		switch name := variable.Get("name").Text(); {
		case name == "AWS_PROFILE" && c.Keep == KeepNothing:
			was = append(was, name+"="+shell.Quote(variable.Get("value").Text()))
		case mayChooseSigner(name) && c.Keep == KeepNothing:
			was = append(was, name+"=...") // the value may be secret
		}
	}
	args := exec.Get("args").Texts()
	if exec == nil || len(was) == 0 && slices.Equal(args, c.Args) {
		return ""
	}
	return "it ran " + strings.Join(append(was, shell.Quote(exec.Get("command").Text()), shell.Join(args...)), " ")
}

func (a *adder) known(c Cluster) (Entry, bool) {
	u, known := a.reached[normalServer(c.Server)]
	entry := Entry{Outcome: Unchanged}
	if !known {
		u, known = a.reached[c.ARN]
		entry.Note = staleServerNote
	}
	if known {
		context, f := a.all.find(contexts, u.context)
		entry.Name, entry.File, entry.Line = u.context, f.Path, context.Line()
	}
	return entry, known
}

// conflict says why the name is not free for the cluster, or returns "".
func (a *adder) conflict(c Cluster, name, userName string) string {
	kept, _ := a.all.find(users, userName)
	_, request, _ := parseCall(kept.Get("exec"))
	isOther := func(clusterName string) bool {
		cluster, _ := a.all.find(clusters, clusterName)
		if c.Keep == KeepVariables && request.Cluster.String() == c.ARN {
			return false // its own arguments say which cluster it is for
		}
		return clusterName != c.ARN && normalServer(cluster.Get("server").Text()) != normalServer(c.Server)
	}
	if context, f := a.all.find(contexts, name); f != nil && isOther(context.Get("cluster").Text()) {
		return "a context of that name leads to another cluster"
	}
	if c.Keep == KeepUser {
		return ""
	}
	for _, u := range a.uses[userName] {
		if isOther(u.cluster) {
			return fmt.Sprintf("a user of that name serves context %q, which leads to another cluster", u.context)
		}
	}
	user, _ := a.all.find(users, userName)
	exec := user.Get("exec")
	replaceable := toolOf(exec) == eksCred || toolOf(exec) == oldTool || exec.Get("command").Text() == a.Command
	if len(user.Keys()) > 0 && !replaceable {
		return "a user of that name has other credentials, or a wrapper, that would be lost"
	}
	return ""
}

func (a *adder) put(home *file, s section, name string, body *yamledit.Value) (changed bool) {
	old, f := a.all.find(s, name)
	if f == nil {
		item := yamledit.NewMap().With("name", yamledit.NewString(name)).With(s.body(), body)
		home.index[s][name], home.lists[s], home.dirty = len(home.lists[s]), append(home.lists[s], item.Packed()), true
		return true
	}
	if a.OnlyNew || yamledit.Equal(old, body) {
		return false
	}
	f.replace(s, name, body)
	if s == users && toolOf(old.Get("exec")) == oldTool {
		change := f.newChange(f.index[s][name])
		change.exec = body.Get("exec")
		f.replaced = append(f.replaced, change)
	} else if i := f.index[s][name]; s == users && i < len(f.items(users)) && !yamledit.Equal(old.Get("exec", "args"), body.Get("exec", "args")) {
		f.reworded = append(f.reworded, f.items(users)[i])
	}
	return true
}

// makeCurrent writes to the first file that would otherwise overrule home.
func (a *adder) makeCurrent(home *file, name string) {
	for _, f := range a.all {
		if f == home || f.current.Text() != "" {
			f.current, f.dirty = yamledit.NewString(name), f.dirty || f.current.Text() != name
			return
		}
	}
}

// newExec keeps an old entry's variables, such as its proxy, except those that
// could have another identity sign than the one that the arguments were chosen for.
func newExec(old *yamledit.Value, command string, args []string) *yamledit.Value {
	return withoutVariables(pluginExec(old, command, args), mayChooseSigner)
}

func mayChooseSigner(variable string) bool {
	return strings.HasPrefix(variable, "AWS_") && variable != "AWS_CA_BUNDLE"
}

func (f *file) finishAdding(stateDir string) error {
	if !f.dirty {
		return nil
	}
	if f.ReadOnly {
		return problem.New(problem.WriteFailed, "%s is read-only", f.Path).
			Fix("make it writable, or name another file with --kubeconfig")
	}
	root := f.doc.Value()
	if len(root.Keys()) == 0 {
		root = root.With("apiVersion", yamledit.NewString("v1")).With("kind", yamledit.NewString("Config"))
	}
	for _, s := range []section{clusters, contexts, users} {
		if len(f.lists[s])+len(f.items(s)) > 0 {
			root = root.With(string(s), yamledit.NewList(f.lists[s]...))
		}
	}
	var err error
	if f.edited, err = f.doc.Rewrite(root.With("current-context", f.current)); err != nil {
		return problem.New(problem.BadKubeconfig, "%s: %v", f.Path, err).
			Fix("write out its merge keys and aliases, or name another file with --kubeconfig")
	}
	if len(f.replaced)+len(f.reworded) == 0 {
		return nil
	}
	if err := f.loadUndo(stateDir); err != nil {
		return err
	}
	for _, user := range f.reworded {
		f.keepTrackOf(user)
	}
	return f.remember(f.replaced)
}
