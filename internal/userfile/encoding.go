package userfile

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Decode returns data as UTF-8 without a byte order mark. Line ends stay as they are.
func Decode(data []byte) string { return encodingOf(data).decode(data) }

// Decoding is Decode for a stream. Its start cannot tell Latin-1 from UTF-8, so such bytes pass as they are.
func Decoding(r io.Reader) (io.Reader, error) {
	head, err := io.ReadAll(io.LimitReader(r, 4))
	if err != nil || len(head) < 4 {
		return strings.NewReader(Decode(head)), err // a terminal's input ends only once
	}
	found := encodingOf(head)
	whole := io.MultiReader(bytes.NewReader(head[len(found.bom):]), r)
	if found.unit == 1 {
		return whole, nil
	}
	return found.codec.NewDecoder().Reader(whole), nil
}

// A textEncoding is how a file was saved.
type textEncoding struct {
	bom   string
	codec encoding.Encoding
	unit  int // bytes
}

// encodingOf takes what is neither UTF-8 nor UTF-16 as Latin-1, which gives
// every byte back, and agrees with Windows' Western code page on accented letters.
func encodingOf(data []byte) textEncoding {
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for _, marked := range []textEncoding{{"\xef\xbb\xbf", encoding.Nop, 1}, {"\xff\xfe", little, 2}, {"\xfe\xff", big, 2}} {
		if bytes.HasPrefix(data, []byte(marked.bom)) {
			return marked
		}
	}
	switch {
	case len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		return textEncoding{"", little, 2}
	case len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		return textEncoding{"", big, 2}
	case !utf8.Valid(data):
		return textEncoding{"", charmap.ISO8859_1, 1}
	}
	return textEncoding{"", encoding.Nop, 1}
}

// decode leaves out half a unit at the end, such as a line feed that a Unix tool added.
func (e textEncoding) decode(data []byte) string {
	text, _ := e.codec.NewDecoder().String(string(data[len(e.bom) : len(data)-len(data)%e.unit])) // decoders replace what is wrong
	return text
}

// encode undoes decode. Text that Latin-1 cannot hold is written as UTF-8.
func (e textEncoding) encode(text string) string {
	data, err := e.codec.NewEncoder().String(text)
	if err != nil {
		return text
	}
	return e.bom + data
}
