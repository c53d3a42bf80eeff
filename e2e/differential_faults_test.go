package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/eks-cred/eks-cred/e2e/fakeaws"
	"github.com/eks-cred/eks-cred/e2e/rig"
)

// Each program meets the same faults, in an AWS of its own.
func TestSucceedsWhereTheCLIDoes(t *testing.T) {
	t.Parallel()
	const seeds = 12
	type outcome struct {
		mix      string
		own, cli *launched
		ownWorld *site
	}
	var outcomes []outcome
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 13))
		profile, latency := []string{"role", "sso", "chained"}[seed%3], []time.Duration{0, 500 * time.Millisecond, 1500 * time.Millisecond}[random.IntN(3)]
		faults := map[string][]fakeaws.Fault{}
		for _, op := range []string{"CreateToken", "GetRoleCredentials", "AssumeRole"} {
			for range random.IntN(4) {
				kind := []fakeaws.FaultKind{fakeaws.Reset, fakeaws.Cut, fakeaws.Throttle, fakeaws.ServerError, fakeaws.Delay}[random.IntN(5)]
				faults[op] = append(faults[op], fakeaws.Fault{Kind: kind, Times: 1, Delay: time.Duration(1+random.IntN(5)) * time.Second})
			}
		}
		loginLasts := []time.Duration{time.Hour, -time.Minute}[random.IntN(2)]
		start := func(program string) (*site, *launched) {
			s := newSite(t)
			rig.Check(t, s.env.Use("aws"))
			s.login("dana", loginLasts)
			s.aws.Configure(func(settings *fakeaws.Settings) { settings.Latency = latency })
			for op, list := range faults {
				for _, fault := range list {
					s.aws.Inject(op, fault)
				}
			}
			return s, s.launch(program, "eks", "get-token", "--cluster-name", "prod", "--region", "eu-west-1", "--profile", profile)
		}
		ownWorld, own := start("eks-cred")
		_, cli := start("aws")
		outcomes = append(outcomes, outcome{mix: fmt.Sprint(profile, latency, loginLasts, faults), own: own, cli: cli, ownWorld: ownWorld})
	}
	compared := 0
	for _, o := range outcomes {
		if o.cli.Wait() != nil {
			_ = o.ownWorld.finish(o.own)
			continue
		}
		compared++
		t.Log(o.mix)
		o.ownWorld.printsToken(o.own, "prod", o.own.Args[len(o.own.Args)-1])
	}
	if compared < seeds/2 {
		t.Errorf("the AWS CLI got through only %d of %d mixes, so little was compared", compared, seeds)
	}
}
