package kubeconfig

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/eks-cred/eks-cred/internal/host"
	"github.com/eks-cred/eks-cred/internal/problem"
	"github.com/eks-cred/eks-cred/internal/userfile"
	"github.com/eks-cred/eks-cred/internal/yamledit"
)

// diagnose says why clientcmd refuses a file. Its own words may quote a token,
// and name a line only for broken YAML.
func diagnose(h host.Host, path string, data []byte) error {
	text := userfile.Decode(data)
	_, err := clientcmd.Load([]byte(text))
	if err == nil || !utf8.ValidString(text) {
		return problem.New(problem.BadKubeconfig, "kubectl cannot read %s, as it is not UTF-8", h.Display(path)).Fix("save it as UTF-8")
	}
	var top struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string
	}
	_ = yaml.Unmarshal([]byte(text), &top)
	switch {
	case cmp.Or(top.APIVersion, "v1") != "v1":
		return problem.New(problem.BadKubeconfig, "kubectl refuses the apiVersion %.60q of %s", top.APIVersion, h.Display(path)).
			Fix("at the top level of the file, write apiVersion: v1; only an exec block has a longer one")
	case cmp.Or(top.Kind, "Config") != "Config":
		return problem.New(problem.BadKubeconfig, "kubectl refuses the kind %.60q of %s", top.Kind, h.Display(path)).
			Fix("if it is a kubeconfig at all, write kind: Config")
	}
	place, found := placeOf(err, text)
	if !found {
		return invalid(h.Display(path))
	}
	if _, isBase64 := errors.AsType[base64.CorruptInputError](err); isBase64 {
		return problem.New(problem.BadKubeconfig, "%s is not a valid kubeconfig: a value near %s is not base64", h.Display(path), place).
			Fix("a key that ends in -data takes base64 on one line; a path goes under the key without -data")
	}
	return problem.New(problem.BadKubeconfig, "%s is not a valid kubeconfig: it goes wrong near %s", h.Display(path), place).
		Fix("check the indentation, the quotes and any repeated name there")
}

// placeOf finds the shortest start of the text that fails in the same way as the whole.
func placeOf(failure error, text string) (place string, found bool) {
	// clientcmd's line is often one off, and for an unclosed quote it is the last.
	doc, err := yamledit.Parse(text)
	if syntax, ok := errors.AsType[*yamledit.SyntaxError](err); ok && strings.HasSuffix(failure.Error(), syntax.Reason) {
		return fmt.Sprint("line ", syntax.Line), true
	}
	if line := regexp.MustCompile(`^(?:error converting YAML to JSON: )?yaml: (line \d+)`).FindStringSubmatch(failure.Error()); line != nil {
		return line[1], true
	}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return "its start", true // no part of a JSON document parses
	}
	failsAlike := func(text string) bool {
		_, err := clientcmd.Load([]byte(text))
		return fmt.Sprintf("%.40v", err) == fmt.Sprintf("%.40v", failure)
	}
	if err == nil {
		if shorter := withoutSoundEntries(doc); failsAlike(shorter) {
			text = shorter
		}
	}
	if len(text) > yamledit.MaxSearched {
		return "", false
	}
	lines := strings.SplitAfter(text, "\n")
	return fmt.Sprint("line ", sort.Search(len(lines), func(count int) bool { return failsAlike(strings.Join(lines[:count], "")) })), true
}

// withoutSoundEntries empties the lines of the entries that load alone and have a name of their own.
func withoutSoundEntries(doc *yamledit.Document) string {
	var edits []yamledit.Edit
	for _, section := range []string{"clusters", "contexts", "users"} {
		entries, names := doc.Value().Get(section).Items(), map[string]int{}
		for _, entry := range entries {
			names[entry.Get("name").Text()]++
		}
		for i, span := range doc.ItemSpans(section) {
			alone := yamledit.NewMap().With(section, yamledit.NewList(entries[i]))
			if _, err := clientcmd.Load([]byte("---\n" + alone.String())); err == nil && names[entries[i].Get("name").Text()] == 1 {
				edits = append(edits, yamledit.Edit{Span: span, Text: strings.Repeat("\n", strings.Count(doc.Text()[span.Start:span.End], "\n"))})
			}
		}
	}
	if shorter, err := doc.Splice(edits); err == nil {
		return shorter.Text()
	}
	return doc.Text()
}
