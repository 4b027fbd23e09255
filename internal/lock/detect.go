package lock

import "strings"

var (
	yamlKey      = pattern(`(?m)^(?:dependencies|channels|prefix|environments|package|name)\s*:(?:\s|$)`)
	tomlLine     = pattern(`(?m)^\s*(?:\[\[?[\w."-]+\]\]?\s*$|(?:version|lock-version|package|manifest_format|julia_version) = )`)
	dockerStart  = pattern(`(?i)\A(?:\s|#.*\n)*(?:FROM|ARG)\s+[\w$\\-]`)
	explicitLine = pattern(`(?m)^\s*@EXPLICIT\s*$`)
	// condaLine is a line of `conda list --export`, which pip would refuse.
	condaLine = pattern(`(?m)^\w[\w.:/-]*=[\w.*+!]+(?:=[\w.*+]+)?\s*$`)
	// tableHead heads what `pip list` and `conda list` print.
	tableHead = pattern(`(?m)^(?:Package +Version\b.*\n-+ -+.*|# Name +Version +Build\b.*)$`)
)

// parse picks the format by content.
func (l *Lock) parse(content string, read reader) error {
	if version, ok := pythonVersion(content); ok {
		l.pythonOnly(version)
		return nil
	}
	switch {
	case strings.HasPrefix(strings.TrimSpace(content), "{"):
		return l.json(content)
	case dockerStart().MatchString(content):
		l.dockerfile(content)
		return nil
	case explicitLine().MatchString(content):
		return l.condaExplicit(content, read)
	case yamlKey().MatchString(content):
		return l.yaml(content, read)
	case tomlLine().MatchString(content):
		return l.toml(content, read)
	}
	fromConda := strings.HasPrefix(tableHead().FindString(content), "#")
	if content = Untabled(content); fromConda || condaLine().MatchString(content) {
		return l.condaList(content)
	}
	return l.requirements(content, read)
}

var (
	tableRow = pattern(`(?m)^([A-Za-z0-9_][\w.-]*) +(\d\S*)(?: +(\S+))?.*$`)
	// pipNotice is what pip and uv print beside the table.
	pipNotice = pattern(`(?m)^(?:\[notice\]|WARNING:|You should consider |Using Python ).*`)
)

// Untabled rewrites what `pip list` or `conda list` printed as the list that it
// stands for, line for line. Any other text is returned as it is.
func Untabled(content string) string {
	switch head := tableHead().FindString(content); {
	case head == "":
		return content
	case head[0] == '#':
		return tableRow().ReplaceAllString(content, "$1=$2=$3")
	default:
		return tableRow().ReplaceAllString(pipNotice().ReplaceAllString(strings.Replace(content, head, "\n", 1), ""), "$1==$2")
	}
}

func (l *Lock) unknownFormat(syntax string) error {
	return invalid(l.Path, 0, "is %s, but not a lock in any known format", syntax).
		Remedied("Name the lock that your package manager writes, or make one with: %s", pipFix)
}
