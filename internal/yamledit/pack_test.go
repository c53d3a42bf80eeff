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
		if err != nil || doc.root != nil && doc.root.size > 2*maxPacked {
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

// Every lookup in a packed map unpacks all of it.
func TestOnlyASmallMapIsPacked(t *testing.T) {
	for items, want := range map[int]bool{maxPacked - 2: true, maxPacked - 1: false} {
		v := parse(t, "a: ["+strings.Repeat("b,", items)+"]").Value()
		if got := v.Packed() != v; got != want {
			t.Errorf("packed is %t with %d items", got, items)
		}
	}
}
