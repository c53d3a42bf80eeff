package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"
)

func report(out io.Writer, p plugins, c clients, prompt prompts, synced time.Duration, rounds int) {
	fmt.Fprintf(out, "%s. %d rounds.\n\n", machine(), rounds)

	ratio := func(a, b *subject) float64 { return median(a.wall) / median(b.wall) }
	fmt.Fprint(out, "| Measure | Result | Target | Met |\n|---|--:|---|---|\n")
	for _, row := range []struct {
		measure, format string
		result          float64
		target          target
	}{
		{"Cache hit, time against an empty Go program", "%.2f×", ratio(p.hit, p.floor), atMost(2, "×")},
		{"The same, with the AWS CLI's or the authenticator's arguments, whichever is slower", "%.2f×", max(ratio(p.cliFormHit, p.floor), ratio(p.authenticatorFormHit, p.floor)), atMost(2, "×")},
		{"Cache hit, speed against the AWS CLI", "%.0f×", ratio(p.cliHit, p.hit), atLeast(60, "×")},
		{"Cache hit, speed against the authenticator", "%.2f×", ratio(p.authenticatorHit, p.hit), atLeast(4.5, "×")},
		{"Cache hit, peak memory", "%.1f MB", slices.Max(p.hit.peak), atMost(10, " MB")},
		{"Hit with 10,000 profiles, time against 10", "%.2f×", ratio(p.crowdedHit, p.hit), atMost(1.2, "×")},
		{"Miss with static keys, speed against the authenticator", "%.2f×", ratio(p.authenticatorMiss, p.miss), atLeast(1, "×")},
		{"`kubectl get --raw /version`, time against `--token`", "%.3f×", ratio(c.eksCred, c.inline), atMost(1.06, "×")},
		{"`whoami --short`, speed against `kubectl config current-context`", "%.1f×", ratio(prompt.kubectl, prompt.whoami), atLeast(3, "×")},
		{"`sync` of 50 accounts in all regions, with AWS 100 ms away", "%.1f s", synced.Seconds(), atMost(20, " s")},
	} {
		met := "no"
		if row.target.met(row.result) {
			met = "yes"
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", row.measure, fmt.Sprintf(row.format, row.result), row.target.text, met)
	}

	fmt.Fprint(out, "\n| Command | Median, ms | Middle half, ms | CPU, ms | Peak, MB |\n|---|--:|--:|--:|--:|\n")
	for _, s := range slices.Concat(p.all(), c.all(), prompt.all()) {
		fmt.Fprintf(out, "| %s | %.1f | %.1f–%.1f | %.1f | %.1f |\n",
			s.name, median(s.wall), quantile(s.wall, 0.25), quantile(s.wall, 0.75), median(s.cpu), slices.Max(s.peak))
	}
}

type target struct {
	text string
	met  func(result float64) bool
}

func atLeast(limit float64, unit string) target {
	return target{fmt.Sprintf("at least %g%s", limit, unit), func(result float64) bool { return result >= limit }}
}

func atMost(limit float64, unit string) target {
	return target{fmt.Sprintf("at most %g%s", limit, unit), func(result float64) bool { return result <= limit }}
}

func machine() string {
	text := fmt.Sprintf("%d cores, %s/%s, %s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		return string(model[1]) + ", " + text
	}
	return text
}
