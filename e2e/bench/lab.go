package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/eks-cred/eks-cred/e2e/fakeaws"
	"github.com/eks-cred/eks-cred/e2e/rig"
	"github.com/eks-cred/eks-cred/internal/call"
)

const (
	region     = "eu-west-1"
	cluster    = "prod"
	clusterARN = "arn:aws:eks:" + region + ":222222222222:cluster/" + cluster
	user       = "arn:aws:iam::222222222222:user/alice"
	role       = "arn:aws:iam::222222222222:role/Admin"
)

var (
	eksCred       = []string{"eks-cred", "token", clusterARN}
	awsCLI        = []string{"aws", "eks", "get-token", "--cluster-name", cluster, "--output", "json"}
	authenticator = []string{"aws-iam-authenticator", "token", "-i", cluster}
	withKeys      = slices.Concat(eksCred, []string{"--profile", "keys"})
	withCache     = slices.Concat(authenticator, []string{"--cache"})
)

// A lab sets up the commands to compare.
type lab struct {
	dir       string
	aws       *fakeaws.AWS
	keys      fakeaws.Credentials
	peak      string
	installed []string
}

func newLab(dir string, aws *fakeaws.AWS) (*lab, error) {
	l := &lab{dir: dir, aws: aws, peak: filepath.Join(dir, "peak")}
	if err := l.installPrograms(); err != nil {
		return nil, err
	}
	var err error
	l.keys, err = aws.AddUser(user)
	return l, errors.Join(err, aws.AddRole(fakeaws.Role{ARN: role}))
}

// home makes a home with that many profiles, and exports one: "keys" or "role".
func (l *lab) home(profiles int, exported string) (*rig.Env, error) {
	dir, err := os.MkdirTemp(l.dir, "env")
	if err != nil {
		return nil, err
	}
	env, err := rig.NewEnv(dir, l.aws)
	if err != nil {
		return nil, err
	}
	env.Set("AWS_PROFILE", exported)
	env.Set("AWS_REGION", region)
	var config strings.Builder
	const roleProfile = "[profile %s]\nrole_arn = %s\nsource_profile = keys\n\n"
	for i := range profiles - 2 {
		fmt.Fprintf(&config, roleProfile, fmt.Sprint("team-", i), fmt.Sprintf("arn:aws:iam::3%011d:role/Admin", i))
	}
	fmt.Fprintf(&config, roleProfile, "role", role)
	for _, program := range l.installed {
		err = errors.Join(err, env.Link(program))
	}
	return env, errors.Join(err, env.Use("aws", "kubectl"),
		env.WriteFile(".aws/config", config.String()),
		env.WriteFile(".aws/credentials", fmt.Sprintf("[keys]\naws_access_key_id = %s\naws_secret_access_key = %s\n", l.keys.AccessKeyID, l.keys.SecretAccessKey)))
}

// plugins are run by themselves.
type plugins struct {
	floor, loaded, started, hit                       *subject
	cliFormHit, authenticatorFormHit, crowdedHit      *subject
	authenticatorHit, cliHit, miss, authenticatorMiss *subject
}

func (p plugins) all() []*subject {
	return []*subject{p.floor, p.loaded, p.started, p.hit, p.cliFormHit, p.authenticatorFormHit, p.crowdedHit, p.authenticatorHit, p.cliHit, p.miss, p.authenticatorMiss}
}

func (l *lab) plugins() (plugins, error) {
	usual, usualErr := l.home(10, "role")
	crowded, crowdedErr := l.home(10_000, "role")
	static, staticErr := l.home(10, "keys")
	if err := errors.Join(usualErr, crowdedErr, staticErr); err != nil {
		return plugins{}, err
	}
	reply, err := usual.Command(context.Background(), eksCred[0], eksCred[1:]...).Output()
	asRole, asUser := l.signedBy(role), l.signedBy(user)
	inPlaceOf := func(argv []string) []string { return slices.Concat(eksCred[:1], argv[1:]) }
	return plugins{
		floor:                &subject{name: "An empty Go program that prints the same reply", env: usual, argv: []string{"floor", string(reply)}, check: asRole},
		loaded:               &subject{name: "eks-cred, cut short once it is loaded", env: usual, argv: []string{"loaded", string(reply)}, check: asRole},
		started:              &subject{name: "eks-cred, cut short where a hit begins", env: usual, argv: []string{"started", string(reply)}, check: asRole},
		cliFormHit:           &subject{name: "The same with the AWS CLI's arguments", env: usual, argv: inPlaceOf(awsCLI), check: asRole},
		authenticatorFormHit: &subject{name: "The same with the authenticator's arguments", env: usual, argv: inPlaceOf(withCache), check: asRole},
		hit:                  &subject{name: "`eks-cred token`, cache hit", env: usual, argv: eksCred, check: asRole},
		crowdedHit:           &subject{name: "The same with 10,000 profiles", env: crowded, argv: eksCred, check: asRole},
		authenticatorHit:     &subject{name: "`aws-iam-authenticator token --cache`", env: usual, argv: withCache, check: asRole},
		cliHit:               &subject{name: "`aws eks get-token`", env: usual, argv: awsCLI, check: asRole, slow: true},
		miss: &subject{
			name: "`eks-cred token`, static keys, empty cache", env: static, argv: withKeys, check: asUser,
			prepare: func() error { return os.RemoveAll(static.Get("XDG_CACHE_HOME")) },
		},
		authenticatorMiss: &subject{name: "`aws-iam-authenticator token`, static keys", env: static, argv: authenticator, check: asUser},
	}, err
}

func (l *lab) signedBy(principal string) func([]byte) error {
	return func(stdout []byte) error {
		var credential struct{ Status struct{ Token string } }
		if err := json.Unmarshal(stdout, &credential); err != nil {
			return err
		}
		signer, err := l.aws.Verify(credential.Status.Token, clusterARN)
		if err == nil && fakeaws.Canonical(signer.ARN) != principal {
			err = fmt.Errorf("signed by %s, not by %s", signer.ARN, principal)
		}
		return err
	}
}

// clients are runs of kubectl against the real API server.
type clients struct{ inline, floor, eksCred, authenticator, cli *subject }

func (c clients) all() []*subject {
	return []*subject{c.inline, c.floor, c.eksCred, c.authenticator, c.cli}
}

func (l *lab) clients() (clients, error) {
	env, err := l.home(10, "role")
	if err != nil {
		return clients{}, err
	}
	server, err := rig.StartRealCluster(l.aws, fakeaws.ClusterConfig{ARN: clusterARN, Access: []fakeaws.Access{{Principal: role}}})
	if err != nil {
		return clients{}, err
	}
	// The baseline sends an EKS token too, so that the server does the same work for it.
	token, err := env.Command(context.Background(), "eks-cred", "token", clusterARN, "--token-only").Output()
	reply := call.Call{}.Reply(call.Client{APIVersion: call.V1}).With(strings.TrimSpace(string(token)), time.Now().Add(time.Hour))
	kubectl := func(name string, plugin []string, flags ...string) *subject {
		config := rig.Kubeconfig{Name: cluster, Server: server.Config().Endpoint, CA: server.Config().CA, Exec: plugin}
		file := filepath.Join(env.Home, fmt.Sprintf("%x.kubeconfig", name))
		err = errors.Join(err, env.WriteFile(file, config.String()))
		argv := slices.Concat([]string{"kubectl", "--kubeconfig", file, "get", "--raw", "/version"}, flags)
		return &subject{name: name, env: env, argv: argv, check: isVersion}
	}
	c := clients{
		inline:        kubectl("kubectl with `--token`", nil, "--token", strings.TrimSpace(string(token))),
		floor:         kubectl("kubectl through the empty program", []string{"floor", reply}),
		eksCred:       kubectl("kubectl through eks-cred", eksCred),
		authenticator: kubectl("kubectl through the authenticator", withCache),
		cli:           kubectl("kubectl through the AWS CLI", awsCLI),
	}
	c.cli.slow = true
	return c, err
}

func isVersion(stdout []byte) error {
	var version struct{ GitVersion string }
	if err := json.Unmarshal(stdout, &version); err != nil || version.GitVersion == "" {
		return fmt.Errorf("not a version: %.100q", stdout)
	}
	return nil
}
