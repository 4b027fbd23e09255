package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/tree"
)

// A crash is a command that ended with an error. What it printed can move the
// blame between this machine and the artifact, and can never make it a success.
type crash struct {
	*Runner
	job   job
	place *place
	code  int
	said  string
}

// diagnose tells a fault of this machine from one of the artifact.
func (c *crash) diagnose(ctx context.Context) *Failure {
	for _, cause := range []func(context.Context) *Failure{c.reference, c.grant, c.room, c.venv, c.lack, c.file, c.versions} {
		if f := cause(ctx); f != nil {
			f.said = c.said
			return f
		}
	}
	return &Failure{Why: c.ending(), Remedy: c.AbsolutePathRemedy(), said: c.said}
}

// last is the end of the output, where the cause stands. Earlier lines may be of errors that were handled.
func (c *crash) last() string {
	said := c.said[max(0, strings.LastIndex(c.said, traceback)):]
	return strings.Join(lastLines(said, 12), "\n")
}

const traceback = "Traceback (most recent call last):"

// withoutLauncher drops torchrun's own traceback, which follows that of the worker and names no cause.
func withoutLauncher(said string) string {
	if before, _, failed := strings.Cut(said, "errors.ChildFailedError"); failed && strings.Contains(before, traceback) {
		return before[:strings.LastIndex(before, traceback)]
	}
	return said
}

// find returns the last group that took part in the last match of a pattern in the end of the output.
func (c *crash) find(pattern string) (found string) {
	for _, m := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(c.last(), -1) {
		for _, group := range m {
			found = cmp.Or(group, found)
		}
	}
	return found
}

func lastLines(output string, n int) (lines []string) {
	for _, line := range strings.FieldsFunc(output, func(c rune) bool { return c == '\n' || c == '\r' }) {
		// Python underlines the failing expression on a line of its own.
		if line = strings.TrimSpace(line); strings.Trim(line, "^~") != "" && line != traceback {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-n):]
}

// ending words the exit code and the last lines, which in a traceback are the place, the statement and the error.
func (c *crash) ending() string {
	lines := lastLines(c.said, 3)
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.240s", line)
	}
	return fmt.Sprintf("ended with exit code %d: %s", c.code, cmp.Or(strings.Join(lines, " | "), "it printed nothing"))
}

func (c *crash) reference(context.Context) *Failure { return c.unreachable(nil, c.last()) }

// mentions reports whether a text holds a path, or one below it, as a path and not as part of a word or a statement.
func mentions(text, name string) bool {
	if name = strings.TrimSuffix(name, "/"); !strings.Contains(text, name) {
		return false
	}
	if name = regexp.QuoteMeta(name); strings.ContainsAny(name, "/.") {
		return regexp.MustCompile(`(?m)(?:^|[^\w.-])` + name + `(?:$|[^\w.-]|\.(?:\s|$))`).MatchString(text)
	}
	return regexp.MustCompile(`(?m)(?:^|[\s'"/])` + name + `/|(?:Error|directory|exist|found).*['"/]` + name + `['"]|\s` + name + `: `).MatchString(text)
}

func (c *crash) grant(context.Context) *Failure {
	policy := c.place.policy
	free := policy.Off && c.place.image == nil
	needs := func(what string, granted bool, remedy string) *Failure {
		if granted {
			return &Failure{Here: true, Why: "could not use " + what + ", and " + c.ending(), Remedy: "Try it on a machine that has " + what + "."}
		}
		return &Failure{Here: true, Why: "needs " + what + ", which was not granted, and " + c.ending(), Remedy: remedy}
	}
	offline := c.find(`(?i)network is unreachable|failure in name resolution|name or service not known|could not resolve host|couldn't resolve host|`+
		`urlopen error|max retries exceeded|cannot open url|couldn't connect to|nodename nor servname|cannot assign requested address|`+
		`address family not supported|ZMQError|server socket has failed|kernel died before|kernel didn't respond`) != "" ||
		c.find(`socket\.(?:socket|__init__)[^\n]*\nPermissionError`) != ""
	switch {
	case c.find(`(?i)no CUDA GPUs are available|no NVIDIA driver|CUDA driver version is insufficient|cuda\.is_available\(\) is False|`+
		`no CUDA-capable device|CUDA_ERROR_NO_DEVICE|not compiled with CUDA|libcuda\.so|no HIP GPUs|no supported gpu backend|'gpu' requested|`+
		`from cudaGetDeviceCount|cuInit|cudaError(?:OperatingSystem|NoDevice|InsufficientDriver)|NVIDIA-SMI has failed|`+
		`no GPUs found|unable to initialize backend '(?:cuda|gpu|rocm)'`) != "":
		return needs("a GPU", policy.GPU || free, "Add --allow-gpu, on a machine that has one.")
	case !offline:
		return nil
	case c.find(`localhost|127\.0\.0\.1|(?i:zmq|kernel|server socket)`) != "" && !policy.Loopback && !policy.Network && !free:
		return needs("loopback", false, "Add --allow-loopback.")
	}
	return needs("the network", policy.Network || free, "Add --allow-network, or --allow-loopback if it talks only to itself.")
}

func (c *crash) room(context.Context) *Failure {
	const killed = 128 + 9
	if c.code != killed && c.find(`(?i)out of memory|MemoryError|cannot allocate (?:memory|vector)|no space left on device|disk quota exceeded`) == "" {
		return nil
	}
	return &Failure{Here: true, Why: "was killed or ran out of room, and " + c.ending(), Remedy: "Try it with more memory and more room in TMPDIR, or with fewer --jobs."}
}

// venv finds a command that names a virtual environment by its path, which no copy has.
func (c *crash) venv(context.Context) *Failure {
	name := c.find(`([\w./-]+/bin/(?:activate|python[\d.]*)): (?:not found|No such file)`)
	if name == "" || systemPath(name) {
		return nil
	}
	return &Failure{lasting: true, Why: "names " + name + ", and a virtual environment is never packed",
		Remedy: "Write plain `python` in the command, and activate the environment before you run artifact. A reviewer's will be elsewhere."}
}

// missing returns what the output says is not installed, and the language whose lock would name it.
func (c *crash) missing() (kind, name, language string) {
	for _, sign := range [][3]string{
		{"module", `No module named '?([\w.]+)`, "python"},
		{"module", "Missing optional dependency '([\\w.-]+)'|`Import ([\\w.-]+)` failed|Unable to find a usable engine; tried using: '(\\w+)", "python"},
		{"R package", `there is no package called \W+([\w.]+)`, "r"},
		{"Julia package", `Package (\w+) (?:\[[\w-]+\] )?(?:not found in|is required but does not seem to be installed)`, "julia"},
		{"library", `([\w.+-]+\.so[\d.]*): cannot open shared object`, ""},
		{"TeX file", "File `([\\w.-]+\\.(?:sty|cls))' not found", ""},
		{"program", `([\w.+/-]+): (?:command )?not found$|env: \W*([\w.+-]+)\W*: No such file|because (\w+) could not be found|make: ([\w.+-]+): No such file|` +
			`raise child_exception_type.*\nFileNotFoundError: .*: '([^']+)'`, ""},
	} {
		if name = c.find(sign[1]); name != "" {
			return sign[0], strings.TrimSuffix(name, "."), sign[2]
		}
	}
	return "", "", ""
}

func (c *crash) lack(ctx context.Context) *Failure {
	kind, name, language := c.missing()
	if kind == "" {
		return nil
	}
	needs := "needs the " + kind + " " + name
	top, _, _ := strings.Cut(name, ".")
	locked := cmp.Or(c.job.locked, &runs.Environment{})
	named := locked.Packages[lock.Normalize(top)] != "" || locked.Packages[language+":"+name] != ""
	if own := c.own(kind, name); own != "" && !named {
		return &Failure{Why: needs + ", " + own, Remedy: "Commit the file or name it under include, and make the command find it by a path relative to the project."}
	}
	// Parts of Python's own library that a build may lack are in no lock.
	standard := strings.HasPrefix(name, "_") || slices.Contains([]string{"tkinter", "distutils", "ensurepip", "venv", "readline"}, top)
	speaks := slices.Contains(languages(locked.Environment), language) && language != "julia" && !standard || locked.Container != ""
	want := software(locked.Environment)
	if want.Container = locked.Container; speaks && !named && locked.Grade.Exact() && c.place.mismatches(ctx, want, c.job.Run) == nil {
		return &Failure{Why: needs + ", which no lock names", Remedy: "Add it to the lock that the command runs with; or, if it is a file of the project, pack it."}
	}
	return &Failure{Here: true, lasting: true, Why: needs + ", which is not installed here"}
}

// own says how a module or program that was not found is the project's own, or returns "".
func (c *crash) own(kind, name string) string {
	var files []string
	switch stem := strings.ReplaceAll(name, ".", "/"); {
	case kind == "program" && strings.Contains(name, "/") && !systemPath(name):
		return "which is not packed"
	case kind == "program":
		files = []string{name}
	case kind == "module":
		top, _, _ := strings.Cut(stem, "/")
		files = []string{stem + ".py", stem + "/__init__.py", top + "/__init__.py"}
	}
	dirs := []string{cmp.Or(c.job.Cwd, "."), ".", "src"}
	for word := range strings.FieldsSeq(c.job.Run) {
		dirs = append(dirs, path.Join(c.job.Cwd, path.Dir(word)))
	}
	for _, file := range files {
		for _, dir := range dirs {
			if file := path.Join(dir, file); c.Survey.Files.Has(file) {
				return "which it does not find although " + file + " is packed"
			} else if c.onAuthorsDisk(file) {
				return "but " + file + " is not packed"
			}
		}
	}
	return ""
}

func (c *crash) onAuthorsDisk(name string) bool {
	info, err := os.Stat(filepath.Join(c.Survey.Dir, name))
	return c.Survey.Dir != "" && filepath.IsLocal(name) && err == nil && !info.IsDir()
}

func systemPath(name string) bool {
	return slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/lib", "/etc", "/proc", "/sys", "/dev"}, func(dir string) bool { return glob.Within(name, dir) })
}

const absoluteRemedy = "Use a path relative to the project, and pack the file: a reviewer's machine has nothing at that absolute path."

// file finds a file that the command could not open, for which no library's version is to blame.
func (c *crash) file(context.Context) *Failure {
	line := c.find(`^.*(?:No such file or directory|FileNotFoundError|Permission denied|Read-only file system|cannot open|can't open).*$`)
	if line == "" {
		return nil
	}
	// A path at the very start is that of the program which complains.
	switch m := regexp.MustCompile(`[\s'"‘](/[^\s'"’:]+)`).FindStringSubmatch(line); {
	case m == nil:
		return &Failure{Why: c.ending(), Remedy: c.AbsolutePathRemedy()}
	// Without namespaces, a command has no /tmp of its own.
	case systemPath(m[1]) || path.Dir(m[1]) == "/tmp" && strings.Contains(line, "Permission denied"):
		return &Failure{Here: true, Why: "cannot use the system's " + m[1] + " here, and " + c.ending(),
			Remedy: "Try --container, or a machine whose sandbox has namespaces. If you trust the code, --no-sandbox will do."}
	default:
		return &Failure{Why: "uses " + m[1] + " by its absolute path, outside the packed files, and " + c.ending(), Remedy: absoluteRemedy}
	}
}

// AbsolutePathRemedy names a source file that spells out the author's own
// folder, which no command can read from its copy. It is "" if none does.
func (r *Runner) AbsolutePathRemedy() string {
	s := r.Survey
	if s.Dir == "" || r.Policy.Off {
		return ""
	}
	isSource := s.IsSource()
	i := slices.IndexFunc(s.Files.Listing, func(e tree.Entry) bool {
		if e.Size > 1<<20 || !source.IsSourceType(e.Path) || !isSource(e.Path) {
			return false
		}
		data, _ := s.Files.Read(e.Path) // what cannot be read gives no hint
		return bytes.Contains(data, []byte(s.Dir))
	})
	if i < 0 {
		return ""
	}
	return s.Files.Listing[i].Path + " names your project's folder by its absolute path. " + absoluteRemedy
}

// versions blames libraries that are here in other versions than the lock's.
// One that is absent would have been named as missing.
func (c *crash) versions(ctx context.Context) *Failure {
	if c.job.locked == nil {
		return nil
	}
	other := slices.DeleteFunc(c.place.mismatches(ctx, software(c.job.locked.Environment), c.job.Run), func(m lock.Mismatch) bool { return m.Have == "" })
	if len(other) == 0 {
		return nil
	}
	// Those that the output names come first.
	unnamed := func(m lock.Mismatch) int { return -min(1, strings.Count(c.said, m.Name)) }
	slices.SortStableFunc(other, func(a, b lock.Mismatch) int { return unnamed(a) - unnamed(b) })
	return &Failure{Here: true, Why: "is locked to " + runs.Disagreement(other, "this machine") + ", and " + c.ending(),
		Remedy: "Add --install or --container to run it with the locked versions."}
}
