package yamledit

import (
	"fmt"
	"strings"
	"testing"
)

// spelled has all that a caller can learn of a value.
func spelled(v *Value) string {
	parts := fmt.Sprintf("%d %q %d %d %t [", v.Kind(), v.Text(), v.Line(), v.Place(), v.orNull().quoted)
	for _, item := range v.Items() {
		parts += spelled(item)
	}
	for _, key := range v.Keys() {
		parts += fmt.Sprintf("%q:%s", key, spelled(v.Get(key)))
	}
	return parts + "]"
}

func FuzzPackingChangesNothing(f *testing.F) {
	for _, text := range append(seedTexts, `{a: "\x00\té", "": '', b: ~, a: [[], {}, 1, no]}`, "a: &x {b: c}\nd:\n  <<: *x\ne: >\n  f\n  g\n") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := Parse(text)
		if err != nil || doc.root != nil && doc.root.size > maxPacked {
			return
		}
		for _, v := range []*Value{doc.Value(), NewMap().With("read", doc.Value().Packed()).With("new", NewQuoted(text))} {
			for _, packed := range []*Value{v.Packed(), v.packedIn(text), v.packedIn(text).Packed()} {
				if got, want := spelled(packed), spelled(v); got != want || !Equal(packed, v) {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	})
}

// Every lookup in a packed map unpacks all of it, and what an alias shares would be copied for each use.
func TestOnlyASmallMapIsPacked(t *testing.T) {
	long := strings.Repeat("b", 2*maxPacked)
	for item, want := range map[string]bool{
		"a: [" + strings.Repeat("b,", 100) + "]": true, "a: [" + strings.Repeat("b,", maxPacked) + "]": false,
		"a: " + long: true, "a: *value": false, "a: *key": false, "a: *short": true,
	} {
		doc, _ := parseFolded("x: &value " + long + "\ny: &key\n  ? " + long + "\nz: &short s\nlist:\n- " + item)
		if got := doc.Value().Get("list").Items()[0].source != nil; got != want {
			t.Errorf("packed is %t for %.20s", got, item)
		}
	}
}

func TestAliasesInFoldedItemsCountTowardsTheLimit(t *testing.T) {
	long := strings.Repeat("b", 10_000*bytesPerValue)
	for _, shared := range []string{long, "\n  ? " + long} {
		_, err := Parse("x: &x " + shared + "\nlist:\n" + strings.Repeat("- a: *x\n", maxExpansion/10_000))
		if err == nil || !strings.Contains(err.Error(), "its aliases expand") {
			t.Errorf("%.10q: got %v", shared, err)
		}
	}
}
