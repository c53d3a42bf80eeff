package call

import (
	"slices"
	"strings"

	"github.com/eks-cred/eks-cred/internal/problem"
)

// A Word is a flag with its value, or a word that is neither: an operand.
type Word struct {
	Flag   string // its full name; empty for an operand
	Value  string
	At     int // the index of the argument that holds the value, or else the flag
	Prefix int // the length of what comes before the value there, as in --flag= or -f
}

// Recognise reports whether the arguments ask for a token, in any form.
func Recognise(args []string) bool { return isToken(args) || isGetToken(args) }

// isToken finds the command among the flags that the authenticator allows before it.
func isToken(args []string) bool {
	flags := table()
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[i] == "token"
		}
		name, _, joined := splitFlag(args[i], true)
		if f, err := findFlag(flags, name); !joined && (err != nil || !f.isSwitch()) {
			i++
		}
	}
	return false
}

// isGetToken finds the service among the global flags. What follows it is left
// to Parse, which explains other commands.
func isGetToken(args []string) bool {
	flags := table()
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[i] == "eks"
		}
		if strings.Contains(args[i], "=") {
			continue
		}
		f, err := findCLIFlag(flags, args[i])
		if err != nil {
			break
		}
		if !f.isSwitch() {
			i++
		}
	}
	return slices.Contains(args, "get-token") // a flag without its value may have taken the word eks
}

// Scan takes arguments apart, and says where each part stands. It judges no value.
func Scan(args []string) ([]Word, error) {
	flags, forCLI := table(), !isToken(args)
	find := findFlag
	if forCLI {
		find = findCLIFlag
	}
	var words []Word
	onlyOperands := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case onlyOperands || !strings.HasPrefix(arg, "-") || arg == "-":
			words = append(words, Word{Value: arg, At: i})
			continue
		case forCLI && (arg == "-h" || arg == "--help"):
			return []Word{{Value: "help", At: i}}, nil
		case !forCLI && arg == "--":
			onlyOperands = true
			continue
		}
		name, value, joined := splitFlag(args[i], !forCLI)
		f, err := find(flags, name)
		word := Word{Flag: f.name, Value: value, At: i, Prefix: len(args[i]) - len(value)}
		switch {
		case err != nil:
			return nil, err
		case f.isSwitch() && (forCLI || !joined):
			word.Value = "true"
		case joined:
		// A certificate in PEM starts with dashes too.
		case i+1 == len(args) || forCLI && strings.HasPrefix(args[i+1], "--") && !strings.HasPrefix(args[i+1], "---"):
			return nil, usage("%s needs a value", f.name).Fix("give it one, or leave it out")
		default:
			i++
			word = Word{Flag: f.name, Value: args[i], At: i}
		}
		words = append(words, word)
	}
	return words, nil
}

func splitFlag(arg string, hasShort bool) (name, value string, joined bool) {
	if hasShort && len(arg) > 2 && arg[1] != '-' {
		return arg[:2], strings.TrimPrefix(arg[2:], "="), true
	}
	return strings.Cut(arg, "=")
}

func findFlag(flags []flag, name string) (flag, error) {
	if at := slices.IndexFunc(flags, func(f flag) bool { return f.is(ofToken) && (f.name == name || f.short == name) }); at >= 0 {
		return flags[at], nil
	}
	if name == ClusterName || name == "--cluster" {
		return flag{}, usage("unknown flag %s", name).Fix("pass the cluster as an argument: eks-cred token CLUSTER")
	}
	return flag{}, unknownFlag(name, namesOf(flags, ofToken))
}

// findCLIFlag matches a name, or a prefix of one, as the AWS CLI does: against
// its global flags first and the command's own second. So --r is --region, and --ro --role-arn.
func findCLIFlag(flags []flag, prefix string) (flag, error) {
	for _, group := range []traits{ofCLI, ofGetToken} {
		var matches []flag
		for _, f := range flags {
			if f.is(group) && strings.HasPrefix(f.name, prefix) {
				matches = append(matches, f)
			}
		}
		if len(matches) == 1 {
			return matches[0], nil
		} else if len(matches) > 1 {
			return flag{}, usage("%s is ambiguous", prefix).Fix("write one of %s", strings.Join(namesOf(matches, group), ", "))
		}
	}
	if own, err := findFlag(flags, prefix); err == nil && own.is(inAnyForm) {
		return own, nil
	} else if err == nil && own.name == prefix && own.usage != "" {
		return flag{}, usage("`eks get-token` has no flag %s", prefix).Fix("use eks-cred's own form: eks-cred token CLUSTER %s", prefix)
	}
	// A value may be joined to a short flag. A flag that only lacks a dash is named whole.
	known := namesOf(flags, ofCLI|ofGetToken)
	if problem.Closest(prefix, known) == "" {
		prefix, _, _ = splitFlag(prefix, true)
	}
	return flag{}, unknownFlag(prefix, known)
}

func namesOf(flags []flag, group traits) (names []string) {
	for _, f := range flags {
		if f.is(group) {
			names = append(names, f.name)
		}
	}
	return names
}

// unknownFlag is not given the flag's value, which might be anything.
func unknownFlag(name string, known []string) error {
	failure := usage("unknown flag %.60s", name)
	if closest := problem.Closest(name, known); closest != "" {
		return failure.Fix("did you mean %s?", closest)
	}
	return failure.Fix("eks-cred token --help")
}
