package main

// What add --all and sync have in common.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-cred/eks-cred/internal/arn"
	"github.com/eks-cred/eks-cred/internal/problem"
)

func parseRegions(list string) ([]string, error) {
	regions := strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
	if i := slices.IndexFunc(regions, func(region string) bool { return !arn.IsRegion(region) }); i >= 0 {
		return nil, problem.New(problem.Usage, "%.40q is not a region", regions[i]).Fix("write them as in --region eu-west-1,us-east-2")
	}
	slices.Sort(regions)
	return slices.Compact(regions), nil
}

// progress keeps to one line on a terminal, and says only the total elsewhere.
func (a *app) progress(done, total int) {
	if total == 0 {
		return
	} else if done == 0 {
		a.host.Say("listing clusters in %s of your accounts", problem.Count(total, "region"))
	}
	a.countUp(done, total)
}

func (a *app) countUp(done, total int) {
	if a.host.SaysOnTerminal() {
		_, _ = fmt.Fprintf(a.host.Stderr, "%d of %d done\r", done, total) // so that a question overwrites it
		if done == total {
			_, _ = fmt.Fprintln(a.host.Stderr)
		}
	}
}
