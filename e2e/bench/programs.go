package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/eks-cred/eks-cred/e2e/rig"
)

// build installs one of the module's programs, built as a release is.
func (l *lab) build(root, name, pkg string, flags ...string) error {
	program := filepath.Join(l.dir, name)
	build := exec.Command("go", slices.Concat([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", program}, flags, []string{pkg})...)
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return l.install(program)
}

// buildCutShort builds an eks-cred in which package hit does only what the
// floor does, as soon as the package named by after has started. Beside the
// floor and a real hit, such programs show where the time goes.
func (l *lab) buildCutShort(root, name, after string) error {
	const hit = `package hit; import ("os"; _ %q); func init() { os.Stdout.WriteString(os.Args[1]); os.Exit(0) }`
	source, overlay := filepath.Join(l.dir, name+".go"), filepath.Join(l.dir, name+".json")
	replace, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{filepath.Join(root, "internal", "hit", "hit.go"): source}})
	if err := errors.Join(err, os.WriteFile(source, fmt.Appendf(nil, hit, after), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return err
	}
	return l.build(root, name, "./cmd/eks-cred", "-overlay", overlay)
}

func (l *lab) installPrograms() error {
	root, err := rig.Root()
	if err != nil {
		return err
	}
	peer, err := rig.Tool("aws-iam-authenticator")
	if err != nil {
		return err
	}
	return errors.Join(
		l.build(root, "eks-cred", "./cmd/eks-cred"),
		l.build(root, "floor", "./e2e/bench/floor"),
		l.build(root, "peak", "./e2e/bench/peak"),
		l.buildCutShort(root, "loaded", "os"),
		l.buildCutShort(root, "started", "github.com/eks-cred/eks-cred/internal/cachefile"),
		l.install(peer),
	)
}

// install copies a program in small blocks, as unpacking an archive does. The linker's own
// output can sit in the page cache in huge pages, which Linux maps, and counts, whole.
func (l *lab) install(program string) error {
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	path := filepath.Join(l.dir, "installed", filepath.Base(program))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o700)
	if err != nil {
		return err
	}
	for block := range slices.Chunk(content, 32<<10) {
		if _, err = file.Write(block); err != nil {
			break
		}
	}
	l.installed = append(l.installed, path)
	return errors.Join(err, file.Close())
}
