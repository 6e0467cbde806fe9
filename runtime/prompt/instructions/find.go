package instructions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dsh/dsh/internal/home"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/internal/userfile"
	"github.com/dsh/dsh/runtime/world"
)

// names are the files that count in each folder of a project.
var names = []string{"AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"}

type file struct{ path, text string }

// A finder collects the files that apply to a workspace, the broadest first.
type finder struct {
	fs       world.FS
	files    []file
	targets  []string
	problems []error
}

func (f *finder) gather(ctx context.Context, workspace string) {
	// The user's file is on this machine, wherever the workspace is.
	own := home.Config("AGENTS.md")
	f.add(own, func() (fs.File, error) { return userfile.Open(own) })

	for _, dir := range project.Folders(ctx, f.fs, workspace) {
		f.search(ctx, dir)
	}
}

// search takes in the files of one folder.
func (f *finder) search(ctx context.Context, dir string) {
	for _, name := range names {
		name = path.Join(dir, name)
		if f.add(name, func() (fs.File, error) { return f.fs.Open(ctx, name) }) {
			if target, err := f.fs.Resolve(ctx, name); err == nil {
				f.targets = append(f.targets, target)
			}
		}
	}
}

// add takes a file in, unless it is blank or repeats another of its folder, and
// reports whether it exists.
func (f *finder) add(name string, open func() (fs.File, error)) (exists bool) {
	text, err := project.Text(open)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	} else if err != nil {
		f.problems = append(f.problems, fmt.Errorf("%s is left out: %w", name, err))
		return true
	}
	if !utf8.ValidString(text) {
		f.problems = append(f.problems, fmt.Errorf("%s is not UTF-8, so some of its characters are lost; save it as UTF-8", name))
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	repeats := func(other file) bool { return other.text == text && path.Dir(other.path) == path.Dir(name) }
	if text != "" && !slices.ContainsFunc(f.files, repeats) {
		f.files = append(f.files, file{name, text})
	}
	return true
}
