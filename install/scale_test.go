package install_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/eks-cred/eks-cred/install"
)

// manyContexts is what `aws eks update-kubeconfig` writes for that many clusters.
func manyContexts(count int) string {
	var clusters, contexts, users strings.Builder
	for i := range count {
		name := fmt.Sprint("c", i)
		c := cluster(name)
		fmt.Fprintf(&clusters, "- cluster:\n    certificate-authority-data: %s\n    server: %s\n  name: %s\n", strings.Repeat("Q0Eh", 369), c.Server, c.ARN)
		fmt.Fprintf(&contexts, "- context:\n    cluster: %s\n    user: %[1]s\n  name: %[1]s\n", c.ARN)
		users.WriteString(strings.Replace(named(c.ARN, userIn(prodConfig)), "- prod\n", "- "+name+"\n", 1))
	}
	return "apiVersion: v1\nclusters:\n" + clusters.String() + "contexts:\n" + contexts.String() + "kind: Config\nusers:\n" + users.String()
}

// sharingVariables is the same after a YAML library has written one list for all users.
func sharingVariables(count int) string {
	env := prodConfig[strings.Index(prodConfig, "      env:\n") : strings.Index(prodConfig, "value: admin\n")+len("value: admin\n")]
	first, rest, _ := strings.Cut(manyContexts(count), env)
	return first + "      env: &id001\n      - {name: AWS_REGION, value: eu-west-1}\n" + strings.ReplaceAll(rest, env, "      env: *id001\n")
}

func heapNow() runtime.MemStats {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// A cost is in bytes for each byte of the kubeconfig.
type cost struct{ allocated, held float64 }

func costsOf(t *testing.T, kubeconfig func(count int) string, count int) map[string]cost {
	text, costs := kubeconfig(count), map[string]cost{}
	target := newTarget(t, text)
	var more []install.Cluster
	for i := range count / 4 {
		more = append(more, cluster(fmt.Sprint("new", i)))
	}
	measure := func(name string, edit func() (install.Report, error)) {
		var planned runtime.MemStats
		target.WhileLocked = func(ctx context.Context) (context.Context, func()) {
			planned = heapNow()
			return ctx, func() {}
		}
		before := heapNow()
		report, err := edit()
		must(t, err)
		same(t, len(report.Changes), 1)
		size := float64(len(text))
		costs[name] = cost{float64(heapNow().TotalAlloc-before.TotalAlloc) / size, (float64(planned.HeapAlloc) - float64(before.HeapAlloc)) / size}
	}
	measure("Convert", func() (install.Report, error) { return install.Convert(t.Context(), target, options()) })
	measure("Restore", func() (install.Report, error) { return install.Restore(t.Context(), target, install.RestoreOptions{}) })
	same(t, read(t, target.Files[0]) == text, true)
	measure("Add", func() (install.Report, error) {
		return install.Add(t.Context(), target, more[:len(more)/2], install.AddOptions{Command: command})
	})
	measure("Sync", func() (install.Report, error) {
		return install.Sync(t.Context(), target, more, install.SyncOptions{Command: command})
	})
	return costs
}

// What a finished plan holds sets the peak. All that is ever allocated grows with any work that is quadratic.
func TestCostsGrowWithTheFile(t *testing.T) {
	const maxHeld = 5
	for form, kubeconfig := range map[string]func(int) string{"plain": manyContexts, "aliases": sharingVariables} {
		small, large := costsOf(t, kubeconfig, 150), costsOf(t, kubeconfig, 1500)
		for name, got := range large {
			t.Logf("%s, %s: %.1f, then %.1f", name, form, small[name], got)
			if got.held > maxHeld || got.allocated > 1.2*small[name].allocated {
				t.Errorf("%s costs too much (%s)", name, form)
			}
		}
	}
}
