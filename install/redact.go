package install

import (
	"strings"

	"github.com/eks-cred/eks-cred/internal/yamledit"
)

// redact returns a kubeconfig's text for a diff. It lists what may be shown,
// since a secret can sit under any key, in any plugin's arguments or in a comment.
func redact(doc *yamledit.Document, command string) string {
	public := map[yamledit.Place]bool{}
	show := func(parent *yamledit.Value, keys ...string) {
		for _, key := range keys {
			public[parent.Get(key).Place()] = true
		}
	}
	root := doc.Value()
	show(root, "apiVersion", "kind", "current-context")
	for _, item := range root.Get(string(contexts)).Items() {
		show(item, "name")
		show(item.Get("context"), "cluster", "user", "namespace")
	}
	for _, item := range root.Get(string(clusters)).Items() {
		show(item, "name")
		cluster := item.Get("cluster")
		show(cluster, "certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify", "tls-server-name")
		for _, key := range []string{"server", "proxy-url"} {
			if hasPassword := strings.Contains(cluster.Get(key).Text(), "@"); !hasPassword {
				show(cluster, key)
			}
		}
	}
	for _, item := range root.Get(string(users)).Items() {
		show(item, "name")
		exec := execOf(item)
		show(exec, "apiVersion", "command", "interactiveMode", "provideClusterInfo", "installHint")
		// Another plugin's arguments may look like ours, as in `token SECRET`.
		known := toolOf(exec) == eksCred || toolOf(exec) == oldTool || command != "" && exec.Get("command").Text() == command
		if _, _, err := parseCall(exec); known && err == nil {
			for _, arg := range exec.Get("args").Items() {
				public[arg.Place()] = true
			}
		}
		for _, variable := range exec.Get("env").Items() {
			show(variable, "name")
			switch variable.Get("name").Text() {
			case "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_STS_REGIONAL_ENDPOINTS":
				show(variable, "value")
			}
		}
	}
	return doc.Redact(func(p yamledit.Place) bool { return public[p] })
}
