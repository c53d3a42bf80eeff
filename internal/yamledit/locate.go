package yamledit

import (
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxSearched is the largest text worth parsing repeatedly to place an error.
const MaxSearched = 4 << 20

// A SyntaxError says where a text cannot be read. It never quotes the text.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// A lineReader gives the library no more than it needs, which shows how far it has come.
type lineReader struct {
	text string
	done int
}

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.done == len(r.text) {
		return 0, io.EOF
	}
	rest := r.text[r.done:min(r.done+len(buffer), len(r.text))]
	if end := strings.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end+1]
	}
	r.done += len(rest)
	return copy(buffer, rest), nil
}

// locate finds the line of a failure in what the library has read. The library gives none,
// or that of the enclosing block, so this looks for the shortest start of the text that fails alike.
func locate(read string, failure error) error {
	line, reason := 1, strings.TrimPrefix(failure.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(reason, "line "); ok {
		var number string
		number, reason, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	if strings.HasPrefix(reason, "unknown anchor") { // it quotes what may be a password
		reason = "an alias has no anchor; quote a value that starts with *"
	}
	if len(read) <= MaxSearched {
		ends := newCursor(strings.TrimRight(read, lineBreaks)).lines
		line = searchFromBothEnds(min(line, len(ends)), len(ends), func(lines int) bool {
			err := yaml.Unmarshal([]byte(read[:ends[lines]]), new(yaml.Node))
			return err != nil && err.Error() == failure.Error()
		})
	}
	return &SyntaxError{Line: line, Reason: reason}
}

// searchFromBothEnds finds the first number that fits, given that last does. It takes few tries
// near an end: an unclosed quote is where the library says, and most else where it stopped.
func searchFromBothEnds(first, last int, fits func(int) bool) int {
	for step := 1; first+step < last-step; step *= 2 {
		if !fits(last - step) {
			first = last - step + 1
			break
		}
		if last -= step; fits(first + step - 1) {
			last = first + step - 1
			break
		}
		first += step
	}
	return first + sort.Search(last-first, func(i int) bool { return fits(first + i) })
}
