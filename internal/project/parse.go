package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/text"
)

// A Fault is one thing wrong in the project file.
type Fault struct {
	Line    int
	Message string
}

// Invalid is the error for a project file that cannot be used. It lists every fault.
type Invalid []Fault

func (e Invalid) Error() string {
	lines := make([]string, len(e))
	for i, f := range e {
		lines[i] = fmt.Sprintf("%s:%d: %s", FileName, max(f.Line, 1), f.Message)
	}
	return strings.Join(lines, "\n")
}

// notExpected is in the YAML reader's message when it took part of a value for its own syntax.
const notExpected = "did not find expected"

// unquoted returns the first line, not before from, whose stars or braces are no YAML even by themselves, or 0.
// The reader itself names only the line where the enclosing block starts.
func unquoted(page string, from int) int {
	for i, line := range strings.Split(page, "\n") {
		if i+1 < from || !strings.ContainsAny(line, "*{") || strings.Count(line, "{") != strings.Count(line, "}") {
			continue
		}
		if err := yaml.Unmarshal([]byte(strings.Trim(line, " ,")), new(yaml.Node)); err != nil && strings.Contains(err.Error(), notExpected) {
			return i + 1
		}
	}
	return 0
}

// Parse reads a project file. Its error is an [Invalid].
func Parse(data []byte) (*File, error) {
	if len(data) > maxBytes {
		return nil, Invalid{{Message: fmt.Sprintf("is larger than the limit of %d MiB", maxBytes>>20)}}
	}
	// The config reader refuses bad syntax, repeated keys, cycles and alias bombs.
	if _, err := config.ParseYAML(data); err != nil {
		fault := Fault{Message: err.Error()}
		if e, ok := errors.AsType[*config.Error](err); ok {
			fault = Fault{e.Line, e.Message}
		}
		if before, _, ok := strings.Cut(string(text.Decode(data)), "\u00a0"); ok {
			fault.Message += fmt.Sprintf("; line %d has a no-break space, as text from a web page may: type a plain one", 1+strings.Count(before, "\n"))
		}
		if line := unquoted(string(text.Decode(data)), fault.Line); line > 0 && strings.Contains(fault.Message, notExpected) {
			fault.Message += fmt.Sprintf("; on line %d, put quotes round a glob or command that has * or {…}", line)
		}
		return nil, Invalid{fault}
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text.Decode(data), &root); err != nil {
		return nil, Invalid{{Message: err.Error()}}
	}
	f := &File{lines: map[string]int{}}
	d := &decoder{lines: f.lines}
	if len(root.Content) > 0 {
		d.decode(root.Content[0], reflect.ValueOf(f).Elem(), nil)
	}
	if d.values > maxValues {
		return nil, Invalid{{Message: fmt.Sprintf("has more than the limit of %d values, with aliases and ranges spelt out", maxValues)}}
	}
	faults := d.faults
	if faults == nil {
		faults = validate(f)
	}
	if faults != nil {
		slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
		return nil, Invalid(faults)
	}
	return f, nil
}

// Load reads the project file in dir. Where there is none, every key is absent.
func Load(dir string) (*File, error) {
	data, err := os.ReadFile(filepath.Join(dir, FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return Parse(data)
}

// Find returns the project that dir lies in: the nearest folder with a project
// file or recorded runs, looking no higher than the top of a git repository.
// With none, it returns that top or else dir, and false.
func Find(dir string) (string, bool) {
	exists := func(elem ...string) bool {
		_, err := os.Lstat(filepath.Join(elem...))
		return err == nil
	}
	for at := dir; ; at = filepath.Dir(at) {
		switch {
		case exists(at, FileName) || exists(at, RunsDir):
			return at, true
		case exists(at, ".git"):
			return at, false
		case at == filepath.Dir(at):
			return dir, false
		}
	}
}
