// Package kubeconfig says what kubectl would do with a context: which entries
// it takes, and in what environment it runs their plugin. It never writes a
// file: package install does.
package kubeconfig

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/userfile"
)

// MaxFileSize is the size of the largest kubeconfig that is read.
const MaxFileSize = 64 << 20

// Listed returns the files that kubectl would try. named is the value of --kubeconfig.
func Listed(h host.Host, named string) []string {
	files := slices.DeleteFunc(filepath.SplitList(h.Env.Get("KUBECONFIG")), func(path string) bool { return strings.TrimSpace(path) == "" })
	if named != "" {
		return []string{expandHome(h, named)}
	} else if len(files) == 0 {
		return []string{filepath.Join(kubectlHome(runtime.GOOS, h), ".kube", "config")}
	}
	return files
}

// expandHome is for the tilde that a shell leaves as it is, as in --kubeconfig=~/x.
func expandHome(h host.Host, path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && rest != "" && os.IsPathSeparator(rest[0]) {
		return filepath.Join(h.Home, rest)
	}
	return path
}

// FilesToEdit also expands a tilde in KUBECONFIG, where kubectl would make a directory of that name.
func FilesToEdit(h host.Host, named string) []string {
	files := Listed(h, named)
	for i, path := range files {
		files[i] = expandHome(h, path)
	}
	return files
}

// RequireAny keeps a mistyped path from passing for an empty file.
func RequireAny(files []string) error {
	if slices.ContainsFunc(files, func(path string) bool { _, err := os.Stat(path); return !os.IsNotExist(err) }) {
		return nil
	}
	missing := problem.New(problem.BadKubeconfig, "there is no kubeconfig at %s", problem.List(files, 3))
	if slices.ContainsFunc(files, func(path string) bool { return strings.HasPrefix(path, "~") }) {
		missing.Note("kubectl does not expand a ~ in KUBECONFIG; write $HOME")
	}
	return missing.Fix("name one with --kubeconfig, or make one: eks-cred add CLUSTER")
}

// A Config is the kubeconfigs as kubectl merges them.
type Config struct {
	merged *api.Config
	files  []string
	// Named is the value of --kubeconfig.
	Named string
}

// Load reads the named file, or else those that kubectl would.
func Load(h host.Host, named string) (*Config, error) {
	files := Listed(h, named)
	if err := RequireAny(files); err != nil && named == "" {
		return nil, h.WithSudo(problem.From(err))
	} else if err != nil {
		return nil, err
	}
	merged := api.NewConfig()
	for _, path := range files {
		config, err := loadFile(h, path)
		if err != nil {
			return nil, err
		}
		addMissing(merged.Clusters, config.Clusters)
		addMissing(merged.Contexts, config.Contexts)
		addMissing(merged.AuthInfos, config.AuthInfos)
		merged.CurrentContext = cmp.Or(merged.CurrentContext, config.CurrentContext)
	}
	return &Config{merged, files, named}, nil
}

func addMissing[Entry any](to, from map[string]*Entry) {
	for name, entry := range from {
		to[name] = cmp.Or(to[name], entry)
	}
}

// loadFile does not leave the reading to clientcmd, which would read a pipe or a device for ever.
func loadFile(h host.Host, path string) (*api.Config, error) {
	data, err := userfile.Read(path, MaxFileSize)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, problem.New(problem.BadKubeconfig, "cannot read %s: %s", h.Display(path), userfile.Reason(err)).Fix("check the path and its permissions")
	}
	config, err := clientcmd.Load(data)
	if err != nil {
		return nil, diagnose(h, path, data)
	}
	for _, cluster := range config.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, context := range config.Contexts {
		context.LocationOfOrigin = path
	}
	for _, user := range config.AuthInfos {
		user.LocationOfOrigin = path
	}
	if clientcmd.ResolveLocalPaths(config) != nil {
		return nil, invalid(h.Display(path))
	}
	return config, nil
}

// invalid leaves it to kubectl to say what is wrong.
func invalid(name string) error {
	return problem.New(problem.BadKubeconfig, "%s is not a valid kubeconfig", name).Fix("kubectl config view")
}

// reread skips a pipe, which has been drained and might never open again.
func reread(path string) ([]byte, error) {
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return nil, nil
	}
	return userfile.Read(path, MaxFileSize)
}

// Contexts lists the names of all contexts, in the order of the files.
func (c *Config) Contexts() []string {
	var names []string
	left := maps.Clone(c.merged.Contexts)
	for _, path := range c.files {
		// clientcmd keeps no order.
		var file struct{ Contexts []struct{ Name string } }
		data, _ := reread(path)
		_ = yaml.Unmarshal(data, &file)
		for _, context := range file.Contexts {
			if left[context.Name] != nil {
				names = append(names, context.Name)
				delete(left, context.Name)
			}
		}
	}
	return append(names, slices.Sorted(maps.Keys(left))...)
}

// Clusters lists the names of the clusters that are defined.
func (c *Config) Clusters() []string { return slices.Sorted(maps.Keys(c.merged.Clusters)) }

// Users lists the names of the users that are defined.
func (c *Config) Users() []string { return slices.Sorted(maps.Keys(c.merged.AuthInfos)) }

// Current is empty if no file names a context.
func (c *Config) Current() string { return c.merged.CurrentContext }

// Has reports whether there is a context of that name.
func (c *Config) Has(name string) bool { return c.merged.Contexts[name] != nil }

// Choose checks a context's name. An empty one stands for the current context.
func (c *Config) Choose(name string) (string, error) {
	switch name = cmp.Or(name, c.merged.CurrentContext); {
	case len(c.merged.Contexts) == 0:
		return "", problem.New(problem.BadKubeconfig, "the kubeconfig has no context").Fix("eks-cred sync, or: eks-cred add CLUSTER")
	case name == "":
		return "", problem.New(problem.BadKubeconfig, "the kubeconfig has no current context").Fix("name a context, or: kubectl config use-context NAME")
	case c.merged.Contexts[name] != nil:
		return name, nil
	}
	names := c.Contexts()
	missing := problem.New(problem.BadKubeconfig, "the kubeconfig has no context %.200q", name)
	if closest := problem.Closest(name, names); closest != "" {
		return "", missing.Fix("did you mean %q?", closest)
	}
	return "", missing.Fix("name one of: %s", problem.List(names, 5))
}
