package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func parse(t testing.TB, text string) *Document {
	t.Helper()
	doc, err := Parse(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return doc
}

func TestRewrite(t *testing.T) {
	tests := []struct{ name, text, meaning, want string }{
		{"scalar keeps its comment", "a: x # why\nb: é\n", "{a: z, b: é}", "a: z # why\nb: é\n"},
		{"quotes stay", "a: 'it''s'\nb: \"\\\"\"\n", `{a: "o'k", b: c}`, "a: 'o''k'\nb: \"c\"\n"},
		{"after wide characters", "{é日: a, b: c}", "{é日: a, b: d}", `{é日: a, b: "d"}`},
		{"folded and literal scalars", "a: one\n  two\nb: |\n  # x\n  y\nc: d\n", "{a: p, b: q, c: d}", "a: p\nb: q\nc: d\n"},
		{"missing value", "a:\nb: {c: , d: e}\n", "{a: [x], b: {c: f, d: e}}", "a:\n- x\nb: {c: \"f\" , d: e}\n"},
		{"no final line end", "a: b", "{a: b, c: d}", "a: b\nc: d"},
		{"CRLF and wide indentation", "a:\r\n    b:\r\n      - c\r\n", "{a: {b: [c], d: {e: [f]}}}",
			"a:\r\n    b:\r\n      - c\r\n    d:\r\n        e:\r\n          - f\r\n"},
		{"removed lines leave their comments", "a:\n- x # one\n# two\n- w\nb:\n  # three\n  c: '#d' # four\ne: f\n", "{a: [w], e: f}",
			"a:\n# one\n# two\n- w\n# three\n# four\ne: f\n"},
		{"flow removal", "[a, b, c, d]", "[b, c]", "[b, c]"},
		{"flow removal with a comment", "[\n  a, # one\n  b,\n]", "[b]", "[\n   # one\n  b,\n]"},
		{"compact JSON", `{"a":[1],"b":null}`, "{a: [1, x], b: {c: true}, d: e}", `{"a":[1,"x"],"b":{"c":true},"d":"e"}`},
		{"JSON with tabs", "{\n\t\"a\": 1\n}\n", "{a: 1, b: [c]}", "{\n\t\"a\": 1,\n\t\"b\": [\n\t\t\"c\"\n\t]\n}\n"},
		{"empty list", "a: [] # none\n", "{a: [{b: c, d: e}]}", "a:\n- b: c\n  d: e # none\n"},
		{"only a comment", "# mine", "{a: b}", "# mine\na: b\n"},
		{"later documents", "---\na: b\n---\nc: d\n", "{a: b, e: f}", "---\na: b\ne: f\n---\nc: d\n"},
		{"tag and anchor", "a: !!str &x b\nc: *x\n", "{a: d, c: d}", "a: !!str &x d\nc: *x\n"},
		{"alias that must not follow", "a: &x {b: c}\nd: *x\n", "{a: {b: e}, d: {b: c}}", "a: &x {b: \"e\"}\nd:\n  b: c\n"},
		{"alias of a removed anchor", "a: &x b\nc: *x\nd: e\n", "{a: [b], c: b, d: e}", "a:\n- b\nc: b\nd: e\n"},
		{"merge is overridden", "a: &x\n  b: c\n  d: e\nf:\n  <<: *x\n", "{a: {b: c, d: e}, f: {b: g}}",
			"a: &x\n  b: c\n  d: e\nf:\n  <<: *x\n  b: g\n  d: null\n"},
		{"merge follows its anchor", "a: &x\n  b: c\nf:\n  <<: [*x]\n", "{a: {b: d}, f: {b: d}}", "a: &x\n  b: d\nf:\n  <<: [*x]\n"},
		{"the pair on a dash's line goes", "- a: b # one\n  c: d\n", "[{c: d}]", "-  # one\n  c: d\n"},
		{"the last of two keys counts", "a: b\na: c\n", "{a: d}", "a: b\na: d\n"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := parse(t, test.text).Rewrite(parse(t, test.meaning).Value())
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, got.Text()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestANewItemGoesAboveTheCommentsOfTheNext(t *testing.T) {
	for text, want := range map[string]string{
		"- a\n# on b\n- b # too\n": "- a\n- \"c\"\n# on b\n- b # too\n",
		"- a\r\n- b\r\n":           "- a\r\n- \"c\"\r\n- b\r\n",
		"[a, b]":                   `[a, "c", b]`,
		"[\n  a,\n  b\n]":          "[\n  a,\n  \"c\",\n  b\n]",
	} {
		doc := parse(t, text)
		old := doc.Value().Items()
		got, err := doc.Rewrite(NewList(old[0], NewQuoted("c"), old[1]))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff(want, got.Text()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRewriteRefusesAnEditThatAMergeWouldHide(t *testing.T) {
	doc := parse(t, "a: &x {b: c}\nd:\n  b: e\n  <<: *x\n")
	if _, err := doc.Rewrite(parse(t, "{a: {b: c}, d: {b: f}}").Value()); !errors.Is(err, ErrUnsafe) {
		t.Errorf("got %v, want ErrUnsafe", err)
	}
}

func TestTextStaysText(t *testing.T) {
	texts := []string{
		"", " a ", "no", "y", "null", "~", "123456789012", "0123", "1e3", "1:30", "2024-01-01", "-", "--", "- a", "a: b", "a #b", "a:",
		`"`, "'", `C:\bin`, "${x}", "*a", "&a", "!a", "<<", "[a]", "a,b", "a\nb: c", "\r\t\x00\x1b\u0085\u2028\ufeff", "zoë 🙂",
	}
	for _, text := range texts {
		for _, form := range []string{"a: b\n", "a: 'b'\n", `{"a": "b"}`, "{a: b}", ""} {
			doc, err := parse(t, form).Rewrite(NewMap().With("a", NewString(text)))
			if err != nil {
				t.Fatalf("%q in %q: %v", text, form, err)
			}
			var got map[string]any
			if err := yaml.Unmarshal([]byte(doc.Text()), &got); err != nil || len(got) != 1 || got["a"] != text {
				t.Errorf("%q was written as %q, and read as %v (%v)", text, doc.Text(), got, err)
			}
		}
	}
}

func TestParseErrorsHaveALine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for text, want := range map[string]string{
		"a: b\nc:\n  - d\n\n e: f\n":          "line 5: did not find expected key",
		"{\n\"a\": 1,\n\"b\": 2\n\"c\": 3\n}": "line 3: did not find expected ',' or '}'",
		"a: b\nc:\n\td: e\n":                  "line 3: found character that cannot start any token",
		"a: b\nc: *secret\n":                  "line 2: an alias has no anchor; quote a value that starts with *",
		"a: b\n\nc: \x00\n":                   "line 3: control characters are not allowed",
		"a: b\nc: &x [*x]\n":                  "line 2: an anchor contains itself",
		"a: b\nc:\n  <<: d\n":                 "line 3: << needs a map or a list of maps",
		"a: b: c\n":                           "line 1: mapping values are not allowed in this context",
		bomb:                                  "line 7: its aliases expand to more than 2000000 values",
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRedact(t *testing.T) {
	doc := parse(t, "# s1\na: open # s2\nb: &x |\n  s3\n  s4\nc: [*x, 's5', open]\n---\nd: s6\n")
	open := []Place{doc.Value().Get("a").Place(), doc.Value().Get("c").Items()[2].Place()}
	got := doc.Redact(func(p Place) bool { return slices.Contains(open, p) })
	want := "# ...\na: open # ...\nb: &x REDACTED\n\n\nc: [*x, REDACTED, open]\n...\n\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzRewrite turns one document into another. A refusal is allowed; a panic is not.
func FuzzRewrite(f *testing.F) {
	f.Add("a: &x\n  b: [c, 'd'] # e\nf:\n  <<: *x\n  g: |\n    h\n", "{a: {b: [c]}, f: {i: j}}")
	f.Add("? a\n: !!str\n? b\nc: [d: e, {f}]\n", "{a: x, b: x, c: [{d: x}, {f: x}]}")
	f.Fuzz(func(t *testing.T, text, meaning string) {
		doc, err := Parse(text)
		want, wantErr := Parse(meaning)
		if err != nil || wantErr != nil {
			return
		}
		doc.Redact(func(Place) bool { return false })
		doc.ItemSpans("a")
		doc.Aliases()
		if got, err := doc.Rewrite(want.Value()); err == nil && !Equal(parse(t, got.Text()).Value(), want.Value()) {
			t.Errorf("wrote %q", got.Text())
		}
	})
}
