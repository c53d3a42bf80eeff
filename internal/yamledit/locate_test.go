package yamledit

import (
	"strings"
	"testing"
)

// Each try parses most of a file.
func TestTheSearchTakesFewTriesNearAnEnd(t *testing.T) {
	for _, last := range []int{5, 6, 7, 8, 9, 10, 11, 12, 1000} {
		for want := 5; want <= last; want++ {
			tries := 0
			got := searchFromBothEnds(5, last, func(n int) bool {
				if tries++; n < 5 || n >= last {
					t.Fatalf("it tried %d, outside 5 to %d", n, last)
				}
				return n >= want
			})
			if nearAnEnd := want < 7 || want > last-2; got != want || nearAnEnd && tries > 5 {
				t.Errorf("from 5 to %d: got %d in %d tries, want %d", last, got, tries, want)
			}
		}
	}
}

func TestOnlyWhatWasReadIsSearched(t *testing.T) {
	_, err := Parse("a:\n  b: c\n\n d: e\n" + strings.Repeat("f: g\n", MaxSearched/4))
	if want := "line 4: did not find expected key"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAFaultIsPlacedInALongText(t *testing.T) {
	var sound string
	for range 200 {
		sound += "- a: b\n  # c\n\n"
	}
	for fault, want := range map[string]string{
		"- a: 'b\n":        "line 602: found unexpected end of stream",
		"- a: [b,\n  c}\n": "line 603: did not find expected ',' or ']'",
		"- a: b\n c: d\n":  "line 603: did not find expected key",
		"- a: \x01\n":      "line 602: control characters are not allowed",
	} {
		if _, err := Parse("list:\n" + sound + fault + sound); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", fault, err, want)
		}
	}
}
