package lock

import (
	"cmp"
	"encoding/json"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/text"
)

var (
	imageDigest = pattern(`@(sha256:[0-9a-f]{64})$`)
	imagePython = pattern(`(?:^|/)python:(\d+\.\d+(?:\.\d+)?)(?:$|[-@])`)
	pipInstall  = pattern(`\bpip[\d.]*(?:\s+-\S+)*\s+install\s+((?:'[^'\n]*'|"[^"\n]*"|[^&|;\n])*)`)
	remoteFile  = pattern(`://|\sgit@`)
	heredoc     = pattern(`(?i)^(?:RUN|COPY|ADD)\s(?:.*\s)?<<-?["']?([A-Z_]\w*)`)
	backtick    = pattern(`(?i)\A(?:#\s*\w+\s*=.*\n)*#\s*escape\s*=\s*` + "`")
)

// Past maxStages, a stage's name reads as a tag, which is never exact.
const maxStages = 100

// A stage is what one FROM and the lines after it have built.
type stage struct {
	image   string
	entries []entry
	open    []Hold
}

// dockerfile reads the last stage's base image, and what is installed on it.
func (l *Lock) dockerfile(content string) {
	l.Format, l.Fix = "dockerfile", "docker run --rm IMAGE "+pipFix
	args, stages, current := map[string]string{}, map[string]*stage{}, &stage{}
	for n, line := range instructions(content) {
		first, _, _ := strings.Cut(line, "\n")
		at, words := Hold{Path: l.Path, Line: n, Text: scrub(first)}, strings.Fields(first)
		instruction, operands := strings.ToUpper(words[0]), words[1:]
		for len(operands) > 0 && strings.HasPrefix(operands[0], "--") {
			operands = operands[1:]
		}
		switch script := shellForm(strings.Join(operands, " ")) + line[len(first):]; {
		case len(operands) == 0:
		case instruction == "ARG" && current.image == "":
			setArguments(args, operands)
		case instruction == "FROM":
			current = newStage(at, expand(operands[0], args), stages)
			if len(operands) == 3 && len(stages) < maxStages {
				stages[strings.ToLower(operands[2])] = current
			}
		case instruction == "RUN" && !onlyArranges(script), instruction == "ADD" && remoteFile().MatchString(first):
			at.Why = "what it installs may depend on the day of the build"
			current.open = append(current.open, at)
			current.entries = append(current.entries, installs(at, script)...)
		case strings.Contains(first, "--from=") || strings.Contains(first, ",from="):
			at.Why = "it takes files from another image or stage"
			current.open = append(current.open, at)
		}
	}
	l.built(current)
}

func (l *Lock) built(last *stage) {
	if last.image == "" {
		last.open = append(last.open, Hold{Path: l.Path, Why: "no FROM line names an image"})
	}
	l.entries, l.open = last.entries, last.open
	if m := imageDigest().FindStringSubmatch(last.image); m != nil {
		l.Environment.Container = m[1]
	} else {
		l.Grade = manifest.Loose
	}
	if m := imagePython().FindStringSubmatch(last.image); m != nil {
		l.setRuntime("python", m[1])
	}
}

// instructions yields each instruction with the number of its first line. Only a
// whole line is a comment, and a blank one ends nothing. The lines of a
// here-document follow the instruction's own.
func instructions(content string) iter.Seq2[int, string] {
	escape := `\`
	if backtick().MatchString(content) {
		escape = "`"
	}
	return func(yield func(int, string) bool) {
		var whole strings.Builder
		first, closing := 0, ""
		for i, raw := range strings.Split(content, "\n") {
			line := strings.TrimSpace(raw)
			if line == "" || line[0] == '#' {
				continue
			}
			first = cmp.Or(first, i+1)
			line, continues := strings.CutSuffix(line, escape)
			if whole.WriteString(line + " "); continues {
				continue
			}
			if closing == "" {
				if m := heredoc().FindStringSubmatch(whole.String()); m != nil {
					closing = m[1]
				}
			} else if line == closing {
				closing = ""
			}
			if closing != "" {
				whole.WriteString("\n")
				continue
			}
			if !yield(first, strings.TrimSpace(whole.String())) {
				return
			}
			whole.Reset()
			first = 0
		}
		if rest := strings.TrimSpace(whole.String()); rest != "" {
			yield(first, rest)
		}
	}
}

// shellForm writes a command that is a JSON list as a shell would be given it.
func shellForm(command string) string {
	var argv []string
	if json.Unmarshal([]byte(command), &argv) != nil {
		return command
	}
	if len(argv) == 3 && strings.HasPrefix(argv[1], "-") && strings.HasSuffix(argv[0], "sh") {
		return argv[2]
	}
	return text.Shell(argv...)
}

// onlyArranges reports whether a script does no more than move the image's own
// files about. Any other program, a script of the project's included, may download.
func onlyArranges(script string) bool {
	const harmless = " addgroup adduser cd chgrp chmod chown cp echo export groupadd ln mkdir mv printf rm set touch true useradd usermod "
	for command := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune("&|;(`\n", r) }) {
		if words := strings.Fields(command); len(words) > 0 && !strings.Contains(harmless, " "+words[0]+" ") {
			return false
		}
	}
	return true
}

func setArguments(args map[string]string, assignments []string) {
	for _, assignment := range assignments {
		if name, value, ok := strings.Cut(assignment, "="); ok {
			args[name] = expand(strings.Trim(value, `"'`), args)
		}
	}
}

// expand fills in build arguments, up to far more than the length of an image's name.
func expand(s string, args map[string]string) string {
	room := 1024
	return os.Expand(s, func(name string) string {
		name, fallback, _ := strings.Cut(name, ":-")
		if room -= len(args[name]); room < 0 {
			return "$" + name
		}
		return cmp.Or(args[name], fallback, "$"+name)
	})
}

func newStage(at Hold, image string, stages map[string]*stage) *stage {
	if parent := stages[strings.ToLower(image)]; parent != nil {
		return &stage{parent.image, slices.Clip(parent.entries), slices.Clip(parent.open)}
	}
	s := &stage{image: image}
	if !imageDigest().MatchString(image) {
		at.Why = "a tag can move: name the image as NAME@sha256:DIGEST"
		s.open = []Hold{at}
	}
	return s
}

// installs returns the packages that a script names to pip, less pip's own tools.
func installs(at Hold, script string) []entry {
	var entries []entry
	at.Why = ""
	for _, m := range pipInstall().FindAllStringSubmatch(script, -1) {
		// A quote that is not closed was opened before pip, as in sh -c "pip install a".
		words, err := shellquote.Split(m[1])
		if err != nil {
			words = strings.Fields(strings.NewReplacer(`"`, " ", "'", " ").Replace(m[1]))
		}
		if comment := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "#") }); comment >= 0 {
			words = words[:comment]
		}
		upgrades := slices.ContainsFunc(words, pipUpgrade().MatchString)
		for i, word := range words {
			if strings.HasPrefix(word, "-") || i > 0 && pipValueOption().MatchString(words[i-1]) {
				continue
			}
			at.Text = "pip install " + scrub(word)
			e, ok := requirement(at, word)
			if ok && e.version != localPath && !slices.Contains([]string{"", "pip", "setuptools", "wheel", "uv", "poetry", "pipenv"}, e.name) {
				e.overrides = upgrades && !e.exact()
				entries = append(entries, e)
			}
		}
	}
	return entries
}

var (
	pipUpgrade = pattern(`^(?:-[qv]*U[qvr]*|--upgrade)$`)
	// pipValueOption matches a word after which the next is no package: an option of pip's or uv's, or a redirection.
	pipValueOption = pattern(`^(?:-[qvU]*[rcifCtp]|\d?>>?|--(?:requirements?|constraints?|(?:extra-)?index-url|(?:default-)?index|find-links|target|prefix|root|src` +
		`|trusted-host|python|python-version|platform|(?:default-)?timeout|retries|no-binary|only-binary|cache-dir|progress-bar|upgrade-strategy|index-strategy` +
		`|root-user-action|use-feature|use-deprecated|exists-action|config-settings|global-option|install-option|proxy|cert|log|link-mode|torch-backend|extra|group))$`)
)
