package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/eks-cred/eks-cred/cache"
	"github.com/eks-cred/eks-cred/internal/arn"
	"github.com/eks-cred/eks-cred/internal/awsapi"
	"github.com/eks-cred/eks-cred/internal/call"
	"github.com/eks-cred/eks-cred/internal/discover"
	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/kubeconfig"
	"github.com/eks-cred/eks-cred/internal/login"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/shell"
	"github.com/eks-cred/eks-cred/internal/token"
	"github.com/eks-cred/eks-cred/profiles"
)

// A portalLogin is `login START_URL`.
type portalLogin struct {
	*app
	args            call.Call // whose cluster is the URL
	kubeconfig      string
	deviceCode, yes bool
}

func (l portalLogin) run(ctx context.Context) error {
	config, err := profiles.Load(l.host.Profiles())
	if err != nil {
		return err
	}
	portal, exists, err := config.NewPortal(l.args.Cluster)
	if err != nil {
		return err
	}
	terminal := l.terminal()
	if portal.Session.Region, err = l.region(ctx, terminal, portal, exists); err != nil {
		return err
	}
	// The login comes first, so that a mistyped URL leaves nothing behind.
	pipeline, err := token.New(l.host, l.args.Store, host.NewTerminal(l.stdin, l.host.Stderr))
	if err != nil {
		return err
	}
	if err := pipeline.LogInTo(ctx, portal, l.deviceCode); err != nil {
		if exists {
			return err
		}
		failure := problem.From(err)
		failure.Fixes = slices.DeleteFunc(failure.Fixes, func(fix string) bool { return strings.Contains(fix, "sso-session") || strings.Contains(fix, "sso_") })
		return failure.Fix("check the URL and the region, and try again: %s", shell.Join("eks-cred", "login", portal.Session.StartURL, "--region", portal.Session.Region))
	}
	l.printf("Logged in to %s.", portal.Session)
	if !exists {
		at, backup, err := config.AddSession(portal.Session, filepath.Join(l.host.StateDir, "aws-config"), l.host.Now())
		if err != nil {
			return err
		}
		if backup != "" {
			backup = " (backup: " + l.host.Display(backup) + ")"
		}
		l.printf("Added it at %s, so the AWS CLI shares the login%s.", at, backup)
	}
	if preferences, _ := config.Preferences(); slices.Contains(preferences.Portals, portal.Session.Name) {
		return nil
	}
	if err := l.confirm(ctx, terminal, pipeline, portal.Session.Name); err != nil {
		return err
	}
	if err := config.SavePortal(portal.Session.Name); err != nil {
		return err
	}
	l.printf("Its roles now count with no profiles. To add their clusters: eks-cred sync")
	return nil
}

func (l portalLogin) region(ctx context.Context, terminal *host.Terminal, portal profiles.SSOLogin, exists bool) (string, error) {
	given, known := strings.ToLower(strings.TrimSpace(l.args.Region)), portal.Session.Region
	if exists && given != "" && given != known {
		return "", problem.New(problem.Usage, "--region is %.40q, and %s has that URL with the region %s", given, portal.Session, known).
			Fix("leave --region out, or correct its sso_region")
	}
	region := cmp.Or(given, known)
	if region == "" {
		region = login.FindRegion(awsapi.WithBudget(ctx, l.host), l.host, token.SSOLogin(l.host, portal))
	}
	if region == "" {
		person, err := login.At(terminal, l.host, cache.Bucket{})
		if err != nil {
			return "", err
		}
		region = strings.ToLower(person.Ask(ctx, "The portal's region, as under \"Access keys\" on its page: "))
	}
	if !arn.IsRegion(region) {
		return "", problem.New(problem.Usage, "the portal's region is needed, and %.40q is none", region).
			Note("the portal shows it as \"SSO Region\", under \"Access keys\"").Fix("add it, as in --region eu-west-1")
	}
	return region, nil
}

// confirm asks if the portal would give an existing context another signer.
func (l portalLogin) confirm(ctx context.Context, terminal *host.Terminal, pipeline token.Pipeline, name string) error {
	pipeline.Pool, pipeline.Person = awsapi.NewPool(), pipeline.Person.Away()
	var failure error
	ask := func() profiles.Lookups {
		return pipeline.Lookups(awsapi.WithBudget(ctx, l.host), token.Request{}, time.Time{}, new(cache.Inputs))
	}
	forecast := discover.NewForecast(l.host)
	forecast.Lookups.Caller = func(plan profiles.Plan) (string, error) { return ask().Caller(plan) }
	forecast.Lookups.Roles = func(portal profiles.SSOLogin, account string) ([]string, error) {
		roles, err := ask().Roles(portal, account)
		if portal.Session.Name == name {
			failure = cmp.Or(failure, err)
		}
		return roles, err
	}
	before, unread := forecast.Contexts(l.kubeconfig)
	if l.kubeconfig != "" {
		unread = cmp.Or(unread, kubeconfig.RequireAny(kubeconfig.Listed(l.host, l.kubeconfig)))
	}
	forecast.Change = func(config *profiles.Config) *profiles.Config { return config.WithPortal(name) }
	after, _ := forecast.Contexts(l.kubeconfig)
	changed := discover.Changed(before, after)
	if failure = cmp.Or(unread, failure); failure != nil && !l.yes {
		return problem.From(failure).Note("the portal is not turned on, as it could not be told what that would change").Fix("to go ahead anyway, add --yes")
	}
	l.printSignerChanges(changed, "would have")
	if len(changed) == 0 || l.yes || agrees(terminal.Ask(ctx, "Turn the portal on? [y/N] ")) {
		return nil
	}
	return problem.New(problem.CheckFailed, "you are logged in, but the portal is not turned on, as %s would have another signer", problem.Count(len(changed), "context")).
		Fix("to go ahead anyway, add --yes").Fix("to keep a signer, first: eks-cred use PROFILE --for CLUSTER")
}
