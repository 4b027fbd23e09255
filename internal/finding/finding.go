// Package finding is the vocabulary in which every part of the tool says that
// something is wrong with a project or an artifact.
//
// A finding is about the subject. An error means that the tool could not look.
// Code that gathers evidence calls [New] with a code and a message; the check
// of that code in package verify supplies what is left empty.
package finding

import (
	"fmt"
	"slices"

	"github.com/artifact/artifact/internal/rlevel"
)

// Severity says how a finding bears on the result.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // something is false, damaged or unsafe
	Gap     Severity = "gap"     // something absent holds the level down
	Warning Severity = "warning" // worth a look, and changes nothing
)

// A Finding is one fault, with its cause and its remedy.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity" jsonschema:"enum=error,enum=gap,enum=warning"`
	// Path is the file or folder concerned, or empty for the whole.
	Path    string `json:"path"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	// Blocks is the lowest level that cannot be reached while this stands.
	Blocks rlevel.Level `json:"blocks,omitempty"`
	// Unchecked marks something that was asked for and could not be checked
	// here. It holds down only the confirmed level.
	Unchecked bool `json:"unchecked,omitempty"`
	// Report limits the finding to one report.
	Report string `json:"report,omitempty"`
	// Runs limits the finding to the reports that rest on these attempts.
	Runs []string `json:"runs,omitempty"`
	// Paths lists every path of a finding that stands for several.
	Paths []string `json:"paths,omitempty"`
}

// New returns a finding for its check to complete.
func New(code, path, format string, args ...any) Finding {
	return Finding{Code: code, Path: path, Message: fmt.Sprintf(format, args...)}
}

// At returns f with a line number.
func (f Finding) At(line int) Finding {
	f.Line = line
	return f
}

// Remedied returns f with a remedy more exact than that of its check.
func (f Finding) Remedied(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// AllPaths returns each path that f stands for.
func (f Finding) AllPaths() []string {
	if len(f.Paths) == 0 {
		return []string{f.Path}
	}
	return f.Paths
}

// Any reports whether some finding has one of the codes.
func Any(found []Finding, codes ...string) bool {
	return slices.ContainsFunc(found, func(f Finding) bool { return slices.Contains(codes, f.Code) })
}

// Error lets a finding that stops all further work travel as an error.
func (f Finding) Error() string {
	if f.Path == "" {
		return f.Message
	}
	return f.Path + ": " + f.Message
}
