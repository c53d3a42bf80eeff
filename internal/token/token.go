// Package token is the one way from a request to a signed token. Commands and
// the daemon call it, and never derive its answers themselves.
package token

import (
	"cmp"
	"context"
	"time"

	"github.com/eks-cred/eks-cred/cache"
	"github.com/eks-cred/eks-cred/internal/awsapi"
	"github.com/eks-cred/eks-cred/internal/creds"
	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/login"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/profiles"
)

const prompts = "prompts" // the bucket

// A Token is a bearer token for a cluster.
type Token struct {
	Value   string
	Expires time.Time
	// Inputs are the files that were read to sign it, or on the way to a failure.
	Inputs cache.Inputs
}

// A Pipeline is the surroundings in which tokens are got. With nobody at a
// terminal, it is safe for concurrent use.
type Pipeline struct {
	Host   host.Host
	Store  Store
	Person login.Person
	Pool   *awsapi.Pool // set where many calls are made at once
}

// New opens the cache in the mode of --store, and fails only on a setting that
// makes no sense. With a nil terminal nobody is asked anything.
func New(h host.Host, store string, terminal *host.Terminal) (p Pipeline, err error) {
	_, timeoutErr := h.ParseTimeout()
	h.Screen = cmp.Or(h.Screen, terminal)
	p.Host = h
	p.Store, err = storeInMode(h, store)
	person, personErr := login.At(terminal, h, p.Store.bucket(prompts))
	// A helper may use the same SSO login, which may be another person's from now on.
	person.AfterLogin = func() { p.Store.dropFromHelpers(func(string) bool { return true }) }
	p.Person = person
	return p, cmp.Or(personErr, timeoutErr, err)
}

// Token returns the request's token. This is the whole way of one, from the cache to the cache.
func (p Pipeline) Token(ctx context.Context, request Request) (token Token, err error) {
	asked, key := p.Host.Now(), request.key(p.Host, p.Store.Mode)
	before, ok := p.Store.Cached(request)
	if ok && !isRefusedNow(ctx, p.Host, request, before) {
		return before, nil
	}
	forClient := p.Store.replayForClient(key, request.ClientPID)
	if failure := forClient.failureSince(time.Time{}); failure != nil {
		return Token{}, failure
	}
	var inputs cache.Inputs
	plan := profiles.Plan{Cluster: request.Who.Cluster}
	defer func() { // every failure below names the cluster and the signer, and is kept for the client's next run
		token.Inputs, err = inputs, Describe(err, plan)
		forClient.keep(err, inputs)
	}()
	if err := cmp.Or(request.CheckDeadline(asked), p.Store.requireKeyring()); err != nil {
		return Token{}, err
	}

	// Plan: who signs.
	ctx = awsapi.WithBudget(ctx, p.Host)
	if plan, inputs, err = p.Plan(ctx, request); err != nil {
		return Token{}, err
	}

	// Lock: of the calls that come at once, one does the work and the others take its result.
	variables := creds.HelperVariables(plan, p.Host.Env)
	own := p.Store.narrow(key, variables)
	unlock := p.Store.lock(ctx, own, plan)
	defer unlock()
	if cached, ok := p.Store.Cached(request); ok && cached.Value != before.Value {
		return cached, nil
	}
	forWaiters := p.Store.replayForWaiters(own, plan, request.Wait, p.Person.IsThere())
	if failure := forWaiters.failureSince(asked); failure != nil {
		return Token{}, failure
	}

	// Credentials, signature, and the cluster's verdict.
	if request.Refresh {
		p.Store.dropFromHelperOf(plan)
	}
	chain := p.Chain(plan, request)
	defer chain.AWS.Close()
	if offset, _ := chain.AWS.Offset(); offset != 0 {
		chain.AWS.AskTime(ctx) // it may have been put right unseen
	}
	credentials, err := p.Person.Credentials(ctx, chain, request.mode())
	if err == nil && isFromPortal(plan) && p.plansOtherwise(ctx, request, plan, inputs) {
		unlock()
		token, err = p.Token(ctx, request)
		inputs = token.Inputs
		return token, err
	} else if problem.Is(err, problem.SSORoleForbidden) {
		_ = p.Store.PortalLists().Clear()
	}
	if err == nil {
		token, err = Sign(ctx, p.Host, chain, credentials, request)
	}
	if err == nil && request.Verify {
		token, err = check(ctx, p.Host, chain, credentials, request, token, unlock)
	}
	if inputs = merged(inputs, chain.Inputs()); err != nil {
		forWaiters.keep(err, inputs)
		return Token{}, err
	}

	// Store.
	p.noteUnusedProfile(plan, request)
	p.noteWrongClock(chain.AWS, request)
	if request.Refresh {
		p.Store.DropTokens(plan)
	}
	return token, p.Store.put(key, variables, request, plan, token, inputs)
}

// Chain puts a plan to work. Close its AWS client when done.
func (p Pipeline) Chain(plan profiles.Plan, request Request) *creds.Chain {
	plan.Settings.CABundle = cmp.Or(request.CABundle, plan.Settings.CABundle)
	client := awsapi.New(p.Host, plan, request.SkipTLSVerify)
	p.adopt(client)
	return creds.New(p.Host, plan, request.Naming, client, p.Store.Sessions())
}

func (p Pipeline) adopt(client *awsapi.Client) {
	if client.Memory, client.Tokens = p.Store.bucket("aws"), p.Store.Tokens(); p.Pool != nil {
		p.Pool.Add(client)
	}
}

// Describe adds the cluster and the identity to a failure that lacks them.
func Describe(err error, plan profiles.Plan) error {
	if err == nil {
		return nil
	}
	failure := problem.From(err)
	failure.Cluster = cmp.Or(failure.Cluster, plan.Cluster.String())
	if failure.Identity == "" && plan.Source != nil && (failure.Code != problem.NoCredentials || plan.Profile != "") {
		failure.Identity = plan.String()
	}
	return failure
}
