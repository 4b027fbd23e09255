package install

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/text"
)

// The formats that a tool here reads, as package lock names them.
const (
	formatPip       = "pip"
	formatUV        = "uv"
	formatPylock    = "pylock"
	formatConda     = "conda-environment"
	formatExplicit  = "conda-explicit"
	formatCondaList = "conda-list"
	formatCondaLock = "conda-lock"
	formatPixi      = "pixi"
)

// staged returns the name under which a lock's tool will recognise it: the tools
// go by a file's name, and authors do not.
func (b *builder) staged(l Lock) string {
	n := slices.Index(b.Locks, l)
	name := map[string]string{
		formatUV: "uv.lock", formatPixi: "pixi.lock",
		formatPip: fmt.Sprintf("artifact%d.txt", n), formatExplicit: fmt.Sprintf("artifact%d.txt", n),
		formatCondaList: fmt.Sprintf("artifact%d.txt", n),
		formatPylock:    fmt.Sprintf("pylock.artifact%d.toml", n),
		formatConda:     fmt.Sprintf("artifact%d.yml", n), formatCondaLock: fmt.Sprintf("artifact%d-lock.yml", n),
	}[l.Format]
	return b.beside(l, name)
}

// stage writes every file that the tools will be given. That is done before any
// of them runs, since a build script could leave links in our way.
func (b *builder) stage() error {
	root, err := os.OpenRoot(b.project)
	if err != nil {
		return err
	}
	defer root.Close()
	write := func(path, content string) error {
		name := strings.TrimPrefix(path, b.project+string(filepath.Separator))
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return root.WriteFile(name, []byte(content), 0o644)
	}
	files := map[string]string{}
	for _, l := range b.locks(formatPip, formatUV, formatPylock, formatConda, formatExplicit, formatCondaList, formatCondaLock, formatPixi) {
		data, err := root.ReadFile(filepath.FromSlash(l.Path))
		if err != nil {
			return err
		}
		files[b.staged(l)] = portable(l.Format, string(text.Decode(data)))
		switch l.Format {
		case formatCondaList:
			files[b.staged(l)], files[b.staged(l)+pipPart] = splitCondaList(files[b.staged(l)])
		case formatPixi:
			files[b.beside(l, ".pixi/config.toml")] = "detached-environments = false\n"
		}
	}
	files[b.required()], files[b.optional()] = requirements(b.Packages)
	for path, content := range files {
		if err := write(path, content); err != nil {
			return err
		}
	}
	return nil
}

// pipPart ends the name of the file that holds a conda list's pip packages.
const pipPart = ".pip.txt"

// splitCondaList sets apart what pip had installed, which no conda channel has.
func splitCondaList(content string) (conda, pip string) {
	var kept strings.Builder
	packages := map[string]string{}
	for line := range strings.Lines(content) {
		if spec, ok := strings.CutSuffix(strings.TrimSpace(line), "=pypi_0"); ok {
			name, version, _ := strings.Cut(spec, "=")
			packages[name] = version
		} else {
			kept.WriteString(line)
		}
	}
	pip, _ = requirements(packages)
	return kept.String(), pip
}

func (b *builder) required() string { return filepath.Join(b.project, "artifact-required.txt") }
func (b *builder) optional() string { return filepath.Join(b.project, "artifact-optional.txt") }

var uninstallable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:file:)?\./?(?:$|[\[#])|^pkg[-_]resources==0\.0\.0$`)
})

// portable writes a list of packages as the tools take it. It drops the line that
// installs the project itself, since commands run in a copy that is not here, and
// the package that Ubuntu's pip lists and no index has.
func portable(format, content string) string {
	var out strings.Builder
	for line := range strings.Lines(lock.Untabled(strings.ReplaceAll(content, "\r\n", "\n"))) {
		words := slices.DeleteFunc(strings.Fields(line), func(w string) bool { return w == "-" || w == "-e" || w == "--editable" })
		if len(words) == 0 || !uninstallable().MatchString(words[0]) || format != formatPip && format != formatConda {
			out.WriteString(line)
		}
	}
	return out.String()
}
