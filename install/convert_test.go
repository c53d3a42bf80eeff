package install_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eks-cred/eks-cred/install"
)

const getToken = "eks, get-token, --cluster-name, prod"

func user(name, exec string) string {
	return fmt.Sprintf("- {name: %q, user: {exec: {%s}}}\n", name, exec)
}

// route is a kubeconfig with a context for the user "u" on each cluster, given as NAME=SERVER.
func route(clusters ...string) string {
	text, contexts := "clusters:\n", "contexts:\n"
	for i, cluster := range clusters {
		name, server, _ := strings.Cut(cluster, "=")
		text += fmt.Sprintf("- {name: %q, cluster: {server: %q}}\n", name, server)
		contexts += fmt.Sprintf("- {name: c%d, context: {cluster: %q, user: u}}\n", i, name)
	}
	return text + contexts
}

func TestTheARNIsUsedOnlyWhereEverythingAgrees(t *testing.T) {
	const ireland, ohio = "=https://A.gr7.eu-west-1.eks.amazonaws.com", "=https://B.gr7.us-east-2.eks.amazonaws.com"
	twin := strings.Replace(prodARN, "222222222222", "333333333333", 1)
	tests := []struct{ name, route, args, want string }{
		{"the cluster's name", route(prodARN + ireland), getToken, prodARN},
		{"a tunnel", route(prodARN + "=https://localhost:8443"), getToken, prodARN},
		{"two contexts on one server", route(prodARN+ireland, "short"+ireland), getToken, prodARN},
		{"no ARN", route("prod" + ireland), getToken + ", --region, eu-west-1", "prod --region eu-west-1"},
		{"another name", route(prodARN + "uction" + ireland), getToken, "prod"},
		{"another region in the arguments", route(prodARN + ireland), getToken + ", --region, us-east-2", "prod --region us-east-2"},
		{"another region in the server", route(prodARN + ohio), getToken, "prod"},
		{"two accounts", route(prodARN+ireland, twin+ireland), getToken, "prod"},
		{"two servers", route(prodARN+ireland, "other=https://other"), getToken, "prod"},
		{"an Outposts id", route(prodARN + ireland), "eks, get-token, --cluster-id, 0123-abcd", "0123-abcd"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			target := newTarget(t, test.route+"users:\n"+user("u", "command: aws, args: ["+test.args+"]"))
			same(t, strings.Join(convert(t, target, install.Converted).Entries[0].Args, " "), "token "+test.want)
		})
	}
}

func TestTheIdentitysSettingsAreKept(t *testing.T) {
	const role = "arn:aws:iam::222222222222:role/Deploy"
	for exec, want := range map[string]string{
		"command: aws, args: [" + getToken + ", --role, '" + role + "']":                                                          "token " + prodARN + " --role-arn " + role,
		"command: aws, args: [" + getToken + ", --ca-bundle=ca.pem]":                                                              "eks get-token --cluster-name " + prodARN + " --ca-bundle ca.pem",
		"command: aws-iam-authenticator, args: [token, -i, prod, --cache, -r, '" + role + "', -e, '007', --forward-session-name]": "token -i " + prodARN + " --role-arn " + role + " --external-id 007 --forward-session-name",
	} {
		target := newTarget(t, route(prodARN+"=https://a")+"users:\n"+user("u", exec))
		same(t, strings.Join(convert(t, target, install.Converted).Entries[0].Args, " "), want)
	}
}

func TestTheFirstDefinitionWins(t *testing.T) {
	users := "users:\n" + user("u", "command: aws, args: ["+getToken+"]")
	target := newTarget(t, users, route(prodARN+"=https://a"), route("other=https://b")+users)
	only := options()
	only.Contexts, target.DryRun = []string{"c0"}, true
	report, err := install.Convert(t.Context(), target, only)
	must(t, err)
	same(t, len(report.Entries), 1)
	same(t, report.Entries[0].File, target.Files[0])

	entries := convert(t, target, install.Converted, install.Converted).Entries
	same(t, []string{entries[0].Args[1], entries[1].Args[1]}, []string{prodARN, "prod"})
}

func TestWhenAWSProfileBecomesAFlag(t *testing.T) {
	tests := []struct {
		name, args, env string
		moved           bool
	}{
		{"it has credentials", "", "{name: AWS_PROFILE, value: admin}", true},
		{"it has none", "", "{name: AWS_PROFILE, value: vault}", false},
		{"a flag overrides it", ", --profile, dev", "{name: AWS_PROFILE, value: admin}", false},
		{"the entry's keys override it", "", "{name: AWS_PROFILE, value: admin}, {name: AWS_ACCESS_KEY_ID, value: A}", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			target := newTarget(t, "users:\n"+user("u", "command: aws, args: ["+getToken+test.args+"], env: ["+test.env+"]"))
			args := strings.Join(convert(t, target, install.Converted).Entries[0].Args, " ")
			same(t, strings.Contains(args, "--profile admin"), test.moved)
			same(t, strings.Contains(read(t, target.Files[0]), test.env), !test.moved)
		})
	}
}

func TestWhichUsersAreConverted(t *testing.T) {
	for exec, want := range map[string][]install.Outcome{
		`command: 'C:\Program Files\aws.EXE', args: [` + getToken + `]`:         {install.Converted},
		"command: heptio-authenticator-aws, args: [token, -i, prod]":            {install.Converted},
		"command: aws, args: [" + getToken + ", --no-such-flag]":                {install.Failed},
		"command: aws, args: [eks, get-token]":                                  {install.Failed},
		"command: sh, args: [-c, 'aws eks get-token --cluster-name prod']":      {install.Ignored},
		"command: aws-vault, args: [exec, p, --, aws-iam-authenticator, token]": {install.Ignored},
		"command: aws-iam-authenticator, args: [token, -i, kops.example.com]":   {install.Ignored},
		"command: aws-iam-authenticator.sh, args: [token, -i, prod]":            {install.Ignored},
		"command: kubelogin, args: [get-token, --server-id, eks]":               nil,
		"command: /gone/eks-cred, args: [token, prod]":                          {install.Updated},
	} {
		if strings.Contains(exec, "/gone") && filepath.Separator != '/' {
			continue
		}
		convert(t, newTarget(t, "users:\n"+user("u", exec)), want...)
	}
}

func TestAnAnchorOthersRelyOnIsLeft(t *testing.T) {
	text := `users:
- name: a
  user:
    exec: &a {command: aws, args: [` + getToken + `]}
- name: b
  user:
    exec: &b {<<: *a}
- name: wrapped
  user:
    exec: {<<: *b, command: aws-vault}
- name: &name free
  user:
    exec: {command: aws, args: [` + getToken + `]}
x-note: *name
`
	target := newTarget(t, text)
	convert(t, target, install.Failed, install.Failed, install.Ignored, install.Converted)
	left, _, _ := strings.Cut(text, "- name: &name")
	wantText(t, target.Files[0], left, "x-note: *name\n")
}

func BenchmarkConvert(b *testing.B) {
	head, users, _ := strings.Cut(prodConfig, "current-context: prod\nkind: Config\nusers:\n")
	clusters, contexts, _ := strings.Cut(strings.TrimPrefix(head, "apiVersion: v1\nclusters:\n"), "contexts:\n")
	for _, count := range []int{200, 2000, 20000} {
		repeat := func(text string) string {
			var all strings.Builder
			for i := range count {
				all.WriteString(strings.ReplaceAll(text, "prod", fmt.Sprint("c", i)))
			}
			return all.String()
		}
		text := "clusters:\n" + repeat(clusters) + "contexts:\n" + repeat(contexts) + "users:\n" + repeat(users)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				report, err := install.Convert(b.Context(), newTarget(b, text), options())
				must(b, err)
				same(b, report.Entries[count-1].Outcome, install.Converted)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/context")
		})
	}
}

// A map starts where its first key does.
func TestAnAnchorOnAKeyStopsNothing(t *testing.T) {
	text := strings.Replace(prodConfig, "- name: prod\n  user:", "- &key name: prod\n  user:", 1) + "- *key : other\n  user: {token: t}\n"
	target := newTarget(t, text)
	convert(t, target, install.Converted)
	restore(t, target, install.Restored)
	same(t, read(t, target.Files[0]), text)
}
