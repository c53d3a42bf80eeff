package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eks-cred/eks-cred/cache"
	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/profiles"
)

const choiceTimeout = 2 * time.Minute

// Choose has the person pick one of several identities, with no default, and
// saves a rule. It also returns nil once another process has changed the files.
func (p Person) Choose(ctx context.Context, cluster profiles.Cluster, ambiguous *profiles.AmbiguousError, config *profiles.Config, files cache.Inputs) error {
	const maxListed = 40
	candidates := ambiguous.Candidates
	if !p.IsThere() || len(candidates) == 0 || len(candidates) > maxListed {
		return ambiguous
	}
	t := turn{locks: p.turns, timeout: cmp.Or(p.timeout, choiceTimeout), supplied: func() bool { _, changed := files.Changed(); return changed }}
	err := t.take(ctx, func(ctx context.Context) error {
		p.terminal.Say("eks-cred: several identities could sign for %s", cluster)
		for i, candidate := range candidates {
			p.terminal.Say("  %d) %s: %s", i+1, candidate.Name(), candidate.Description)
		}
		answer, err := p.terminal.Ask(ctx, fmt.Sprintf("Which one, from now on? [1-%d] ", len(candidates)))
		if err != nil {
			return err
		}
		for i, candidate := range candidates {
			if answer == strconv.Itoa(i+1) || answer == candidate.Name() && !isListPosition(answer, len(candidates)) {
				at, err := config.SaveRule(candidate.Rule)
				if err == nil {
					p.terminal.Say("Saved at %s. To change it: %s %s --for %s", at, p.host.Typed("eks-cred use"), placeholder(candidate), cluster)
				}
				return err
			}
		}
		return problem.From(ambiguous).Note("%.40q is not one of them", answer)
	})
	if errors.Is(err, host.ErrUnanswered) {
		return ambiguous
	}
	return err
}

// Ask returns "" if no answer comes in the time for a choice.
func (p Person) Ask(ctx context.Context, question string) string {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.timeout, choiceTimeout))
	defer cancel()
	answer, _ := p.terminal.Ask(ctx, question)
	return answer
}

func isListPosition(answer string, length int) bool {
	n, err := strconv.Atoi(answer)
	return err == nil && n >= 1 && n <= length
}

func placeholder(candidate profiles.Candidate) string {
	if candidate.Profile == "" {
		return "--as ROLE"
	}
	return "PROFILE"
}

// ChooseRoles asks once for several accounts, given the names of the roles in each.
// It returns those that the person picks, in order of preference.
func (p Person) ChooseRoles(ctx context.Context, accounts [][]string) (chosen []string) {
	counts := map[string]int{}
	for _, roles := range accounts {
		for _, role := range roles {
			counts[role]++
		}
	}
	if !p.IsThere() || len(counts) == 0 {
		return nil
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	p.terminal.Say("eks-cred: you have several roles in %s", problem.Count(len(accounts), "account"))
	for i, name := range names {
		p.terminal.Say("  %d) %s, in %d of them", i+1, name, counts[name])
	}
	answer := p.Ask(ctx, "Which signs, from now on? Give several in order of preference, or none to decide later: ")
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
		if isListPosition(word, len(names)) {
			at, _ = strconv.Atoi(word)
			at--
		}
		if at < 0 {
			p.terminal.Say("%.40q is not one of them, so nothing is saved.", word)
			return nil
		}
		chosen = append(chosen, names[at])
	}
	return chosen
}
