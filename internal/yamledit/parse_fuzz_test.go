package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

var seedTexts = []string{
	"a:\n- b: c # d\n  e: [f, 'g']\n# h\n\n- i: |+\n    j\n\n- k:\n  - l:\nm: n\n",
	"a:\r\n  - b: &x {c: d}\r\n  - e: \"f\r\n  - g: h\"\r\n  - <<: *x\r\n  - i: j\r\n---\r\n- k: l",
	"{\n\t\"a\": [\n\t\t{\n\t\t\t\"b\": [1, \"é\"]\n\t\t},\n\t\t{\n\t\t\t\"c\": {}\n\t\t}\n\t]\n}\n",
	"a:\n- b: 1\n  b: 2\n  <<: {c: d}\n- {e: f}\ng: >\n  - h: i\n",
	"? a\n: !!str\n? b\nc: [d: e, {f}]\n",
	"a:\n- b: c\n- d: e\n",
	"a:\n- b: \"*.c\" # <d> & e!\n- f: ! g\n- h: !!str 1\n- '<<': i\n",
	`{"a":[{"b":"é\"}*","c":[{}]},{},{"d":"e"}],"f":[{"g":1}]}`,
	"{a: [{b: '{'} #}, {c: d}\n, {e: &x f}, {g: *x}, {h: i}: j]}",
	"a:\n- b: &x [c]\n  y: &z {d: e}\n- b: *x # *y\n  <<: *z\n- b: &x f\n- {b: *x, *x : '*z'}\n- <<: [*z, {g: *x}]\n",
	"a:\n- {b: &x w, y: &z [z]}\n- d: *x\n  y: *z\n",
}

// isForParse admits what package userfile hands over.
func isForParse(text string) bool {
	return utf8.ValidString(text) && !strings.HasPrefix(text, "\ufeff")
}

// described has all that a caller can learn of a document.
func described(doc *Document) string {
	var places []Place
	var lines []int
	var walk func(*Value)
	walk = func(v *Value) {
		places, lines = append(places, v.Place()), append(lines, v.Line())
		for _, f := range fieldsOf(v) {
			walk(f.value)
		}
	}
	walk(doc.Value())
	redacted := doc.Redact(func(p Place) bool { return slices.Index(places, p)%2 == 0 })
	return fmt.Sprintln(doc.Value(), places, lines, doc.ItemSpans("a"), doc.Aliases(), layoutOf(doc), redacted)
}

func FuzzFoldingChangesNothing(f *testing.F) {
	for _, text := range seedTexts {
		f.Add(text, "{a: [{b: x, y: [z]}, {d: e}]}")
	}
	f.Fuzz(func(t *testing.T, text, meaning string) {
		folded, ok := parseFolded(text)
		if !ok || !isForParse(text) || len(text) > 2000 {
			return
		}
		whole, err := parseWhole(text)
		if err != nil {
			t.Fatalf("it is read only when folded: %v", err)
		}
		if diff := cmp.Diff(described(whole), described(folded)); diff != "" {
			t.Fatal(diff)
		}
		if want, err := Parse(meaning); err == nil {
			if diff := cmp.Diff(rewritten(whole, want.Value()), rewritten(folded, want.Value())); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func rewritten(doc *Document, want *Value) string {
	edited, err := doc.Rewrite(want)
	if err != nil {
		return err.Error()
	}
	return edited.Text()
}

func TestAFoldedAliasKeepsItsMeaningWhenItsAnchorChanges(t *testing.T) {
	doc, ok := parseFolded("a:\n- b: &x old\n- c: *x\n- d: *x\n")
	if !ok {
		t.Fatal("it is not folded")
	}
	got := rewritten(doc, parse(t, "a: [b: new, c: old, d: new]").Value())
	if want := "a:\n- b: &x new\n- c: old\n- d: *x\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The values of two documents may have one Place.
func TestAnItemOfAnotherDocumentIsNotTakenForItsOwn(t *testing.T) {
	other := parse(t, "a:\n- b: y\n").Value().Get("a").Items()[0]
	doc := parse(t, "a:\n- b: x # kept\n")
	first := NewMap().With("b", NewString("x"))
	if got, want := rewritten(doc, NewMap().With("a", NewList(first, other))), "a:\n- b: x # kept\n- b: y\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUsualLayoutsAreFolded(t *testing.T) {
	for _, text := range []string{seedTexts[0], seedTexts[2], "a:\r\n  - b: &x c\r\n  - d: *x\r\n  - e: f"} {
		if _, ok := parseFolded(text); !ok {
			t.Errorf("not folded: %q", text)
		}
	}
}

func TestAnItemIsFoldedByWhatItMeans(t *testing.T) {
	for text, want := range map[string]bool{
		`- a: "*.corp"`: true, "- a: b # <c> & d!": true, "- a: b&c!": true, `{"a":[{"b":"*}\""},{"c":"é"}]}`: true,
		"- <<: {a: b}": true, "{x: &x y, a: [{b: *x}, {c: d}]}": true, "x: &x {a: b}\ny:\n- c: *x\n  <<: *x # *z": true,
		"- a: &x b": false, "- a: *x": false, "- a: !!str b": false, "&x\n- a: *x": false, "{x: &x y, a: [{b: *x}]}": false,
	} {
		if _, got := parseFolded(text); got != want {
			t.Errorf("folded is %t for %s", got, text)
		}
	}
}

// agrees compares what the library decodes, less the spelling of numbers and dates.
func agrees(v *Value, decoded any) bool {
	switch decoded := decoded.(type) {
	case nil:
		return v == nil
	case []any:
		return v.Kind() == List && slices.EqualFunc(v.Items(), decoded, agrees)
	case map[string]any:
		return v.Kind() == Map && len(v.Keys()) == len(decoded) &&
			!slices.ContainsFunc(v.Keys(), func(key string) bool { return !agrees(v.Get(key), decoded[key]) })
	case map[any]any:
		return v.Kind() == Map
	case string:
		return v.Kind() == Literal || v.Kind() == String && v.Text() == decoded
	}
	return v.Kind() == Literal
}

func FuzzParseAgreesWithTheLibrary(f *testing.F) {
	for _, text := range seedTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var decoded any
		// Merge keys follow Kubernetes clients, and a tag is left to them.
		if !isForParse(text) || strings.ContainsAny(text, "<!") || yaml.Unmarshal([]byte(text), &decoded) != nil {
			return
		}
		doc, err := Parse(text)
		if err != nil || !agrees(doc.Value(), decoded) {
			t.Fatalf("the library reads %#v; the error is %v", decoded, err)
		}
		if line := doc.Value().String(); !Equal(parse(t, line).Value(), doc.Value()) && len(text) < 100 {
			t.Errorf("%s is not read back", line)
		}
		if same := rewritten(doc, doc.Value()); same != text {
			t.Errorf("no change gives %q", same)
		}
	})
}

func FuzzNoSecretIsShown(f *testing.F) {
	const secret = "hunter2"
	f.Add("a: ", " # b\n")
	f.Add("a: [b, \"c\\\"\n  ", "\"]\n")
	f.Add("a: &x !!str |\n  b\n  ", "\n")
	f.Add("a: b # ", "\n")
	f.Add("a: *", "\n")
	f.Add("a: b\n---\n", "")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + secret + after
		if !isForParse(text) || strings.Count(text, secret) > 1 {
			return
		}
		doc, err := Parse(text)
		if err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Line < 1 || strings.Contains(err.Error(), secret) {
				t.Fatalf("the error is %v", err)
			}
			return
		}
		var tree yaml.Node
		_ = yaml.Unmarshal([]byte(text), &tree)
		shown := doc.Redact(func(Place) bool { return false })
		if strings.Contains(shown, secret) && isInAValueOrAComment(&tree, secret) {
			t.Errorf("it shows %q", shown)
		}
	})
}

func isInAValueOrAComment(n *yaml.Node, secret string) bool {
	for i, child := range n.Content {
		if isKey := n.Kind == yaml.MappingNode && i%2 == 0; !isKey && isInAValueOrAComment(child, secret) {
			return true
		}
	}
	return strings.Contains(n.HeadComment+n.LineComment+n.FootComment, secret) || n.Kind == yaml.ScalarNode && strings.Contains(n.Value, secret)
}

func TestAliasesOfALongTextCountByItsLength(t *testing.T) {
	text := "a: &x " + strings.Repeat("x", 64<<10) + "\nb: [" + strings.Repeat("*x, ", 2000) + "]\n"
	if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("got %v", err)
	}
}
