package userfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDecodeAndEncode(t *testing.T) {
	for _, saved := range []string{
		"aé\r\n", "\xef\xbb\xbfaé\r\n", "a\xe9\r\n",
		"\xff\xfea\x00\xe9\x00\r\x00\n\x00", "a\x00\xe9\x00\r\x00\n\x00",
		"\xfe\xff\x00a\x00\xe9\x00\r\x00\n", "\x00a\x00\xe9\x00\r\x00\n",
	} {
		text, encoding := Decode([]byte(saved)), encodingOf([]byte(saved))
		if again := encoding.encode(text); text != "aé\r\n" || again != saved {
			t.Errorf("%q was read as %q and written as %q", saved, text, again)
		}
		if grown := Decode([]byte(encoding.encode(text + "日😀"))); grown != text+"日😀" {
			t.Errorf("%q: new text came back as %q", saved, grown)
		}
	}
}

func TestReadHasALimit(t *testing.T) {
	const limit = 1 << 20
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, make([]byte, limit), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := Read(path, limit); err != nil || len(data) != limit {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
	if err := os.Truncate(path, limit+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, limit); err == nil || Reason(err) != "it is larger than 1 MB" {
		t.Errorf("got %v", err)
	}
}

func TestAbbreviate(t *testing.T) {
	for _, c := range [][3]string{
		{"/home/a/x", "/home/a", "~/x"}, {"/home/a/x", "/home/a/", "~/x"},
		{"/home/ab/x", "/home/a", "/home/ab/x"}, {"/x", "", "/x"}, {"/x", "/", "/x"},
	} {
		if got := Abbreviate(filepath.FromSlash(c[0]), filepath.FromSlash(c[1])); filepath.ToSlash(got) != c[2] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}
