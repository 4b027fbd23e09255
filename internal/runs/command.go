package runs

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/text"
)

// argument finds --key VALUE, --key=VALUE or key=VALUE, of which the last
// counts. It returns the word's index and where in the word the value starts.
func argument(argv []string, key string) (word, start int) {
	same := func(name string) bool {
		return key != "" && strings.ReplaceAll(strings.TrimLeft(name, "-+"), "-", "_") == strings.ReplaceAll(key, "-", "_")
	}
	for i := len(argv) - 1; i > 0; i-- {
		if name, _, joined := strings.Cut(argv[i], "="); joined && same(name) {
			return i, len(name) + 1
		}
		if strings.HasPrefix(argv[i-1], "-") && same(argv[i-1]) && !strings.HasPrefix(argv[i], "--") {
			return i, 0
		}
	}
	return -1, 0
}

// Argument returns the value that a command line gives to a key.
func Argument(argv []string, key string) (any, bool) {
	word, start := argument(argv, key)
	if word < 0 {
		return nil, false
	}
	return config.ScrubString(argv[word][start:]), true
}

var outputOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[-+]*([\w.]+\.)?(o|out|outputs?|` +
		`(out|outputs?|log|logs|logging|save|run|work|exp|experiment|results?|default[-_]root)[-_.]?(dir|directory|folder|path|root))$`)
})

// NamesOutput reports whether an option, such as --output-dir or hydra.run.dir, says where a command writes.
func NamesOutput(option string) bool { return outputOption().MatchString(option) }

// Swap returns a command line, which runs in the project folder cwd, with some
// text wherever it names the project folder dir, inside a shell's script too.
func Swap(argv []string, cwd, dir, with string) []string {
	rel, err := filepath.Rel(filepath.Join(".", cwd), dir)
	if rel = filepath.ToSlash(rel); err != nil || rel == "." || len(argv) == 0 {
		return slices.Clone(argv)
	}
	all, options := slices.Clone(argv), slices.Clone(argv)
	for i := 1; i < len(argv); i++ {
		all[i] = swapIn(argv[i], rel, with)
		name, _, joined := strings.Cut(argv[i], "=")
		if joined && NamesOutput(name) || strings.HasPrefix(argv[i-1], "-") && NamesOutput(argv[i-1]) || strings.Contains(argv[i], "/") {
			options[i] = all[i]
		}
	}
	// In `--method ours --out ours` only one word is the folder.
	if !slices.Equal(options, argv) {
		return options
	}
	return all
}

func swapIn(word, folder, with string) string {
	const edges = " \t\n'\"<>;&|(),"
	var b strings.Builder
	for i := 0; i < len(word); i++ {
		if i == 0 || strings.IndexByte(edges+"=", word[i-1]) >= 0 {
			rest, ok := strings.CutPrefix(strings.TrimPrefix(word[i:], "./"), folder)
			if ok && (rest == "" || strings.IndexByte(edges+"/", rest[0]) >= 0) {
				b.WriteString(with)
				if rest == "/" {
					break
				}
				i = len(word) - len(rest) - 1
				continue
			}
		}
		b.WriteByte(word[i])
	}
	return b.String()
}

// placeholders returns a recorded command line with {seed} and {dir} in the
// place of the run's seed and folder.
func (r *Run) placeholders() []any {
	start := r.Record.First()
	argv := Swap(start.Argv, start.Cwd, r.Dir, "{dir}")
	if word, at := r.seedWord(argv); word >= 0 {
		argv[word] = argv[word][:at] + "{seed}"
	}
	words := make([]any, len(argv))
	for i, word := range argv {
		words[i] = config.ScrubString(word)
	}
	return words
}

// seedWord finds the seed in a command line: after its key, or else as the last word that equals it.
func (r *Run) seedWord(argv []string) (word, start int) {
	if r.Seeds == nil {
		return -1, 0
	}
	for _, key := range append(slices.Clip(r.SeedKeys), "seed") {
		if word, start := argument(argv, key); word >= 0 && config.SeedText(argv[word][start:]) == r.Seeds[0] {
			return word, start
		}
	}
	for i := len(argv) - 1; i > 0; i-- {
		if at := strings.IndexByte(argv[i], '=') + 1; config.SeedText(argv[i][at:]) == r.Seeds[0] {
			return i, at
		}
	}
	return -1, 0
}

// findCommand sets the shell command that makes the run. A recorded one runs in its record's Cwd.
func (r *Run) findCommand() {
	if r.Reading.Command != "" {
		r.Command = project.Expand(r.Reading.Command, func(key string) (any, bool) {
			if key == "dir" {
				return r.Dir, true
			}
			return r.Value(key)
		})
	} else if r.Record != nil && !r.Record.WholeSweep() {
		r.Command = text.Shell(r.Record.First().Argv...)
	}
}

// OtherCommand reports whether two runs were recorded with command lines that differ in more than seed and folder.
func (r *Run) OtherCommand(other *Run) bool {
	return r.Record != nil && other.Record != nil && !slices.Equal(r.placeholders(), other.placeholders())
}
