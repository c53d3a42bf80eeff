package token

import (
	"io"
	"time"

	"github.com/eks-cred/eks-cred/cache"
	"github.com/eks-cred/eks-cred/internal/awsapi"
	"github.com/eks-cred/eks-cred/profiles"
)

// noteWrongClock warns once a day. A warning that may have gone unread is repeated on a terminal.
func (p Pipeline) noteWrongClock(client *awsapi.Client, request Request) {
	offset, _ := client.Offset()
	h := p.Host
	if offset.Abs() < awsapi.NotableOffset || h.Stderr == io.Discard {
		return
	}
	if request.hidesStderr {
		h = h.OnTerminal()
	}
	toldBefore := func(where string) bool {
		return p.Store.toldBefore(cache.NewKey("clock", offset.Round(10*time.Minute).String(), where), 24*time.Hour)
	}
	if h.SaysOnTerminal() {
		_ = toldBefore("anywhere") // recorded, so that no pipe repeats it
		if toldBefore("terminal") {
			return
		}
	} else if !request.hidesStderr && toldBefore("anywhere") {
		return
	}
	wrong := awsapi.ClockProblem(-offset, "AWS's")
	h.Say("warning: %s; eks-cred corrects for that, and other programs may not. To mend it: %s", wrong.Cause, wrong.Fixes[0])
}

func (p Pipeline) noteUnusedProfile(plan profiles.Plan, request Request) {
	for _, other := range plan.PassedOver {
		if other.Exported && request.Who.Profile == "" && request.Who.Cluster.HasARN() {
			p.Host.Say("not using AWS_PROFILE=%s: %s; signing as %s", other.Profile, other.Why, plan)
		}
	}
}
