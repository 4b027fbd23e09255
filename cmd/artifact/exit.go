package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/refs"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/verify"
)

// The exit codes that a result does not give.
const (
	exitUsage       = 2
	exitInterrupted = 130
)

// An exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// exitFor gives the exit code for the faults of a command that has no whole result.
func exitFor(faults []finding.Finding) error {
	if code := result.ExitFor(faults); code != result.ExitOK {
		return exitCode(code)
	}
	return nil
}

// A usageError says that the command line is wrong.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exit prints an error, and maps it to an exit code.
func exit(ctx context.Context, err error) int {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "artifact: interrupted")
		return exitInterrupted
	}
	for line := range strings.SplitSeq(explainError(err), "\n") {
		fmt.Fprintln(os.Stderr, text.Printable(line))
	}
	_, usage := errors.AsType[usageError](err)
	_, invalid := errors.AsType[project.Invalid](err)
	_, unknown := errors.AsType[verify.UnknownName](err)
	_, unmatched := errors.AsType[refs.Unmatched](err)
	if usage || invalid || unknown || unmatched || errors.Is(err, bundle.ErrExists) {
		return exitUsage
	}
	return result.ExitFailed
}

func explainError(err error) string {
	if _, ok := errors.AsType[project.Invalid](err); ok {
		return err.Error()
	}
	if damage, ok := errors.AsType[*survey.Damage](survey.AsDamage("", err)); ok {
		return "artifact: " + describeFindings(damage.Findings)
	}
	return "artifact: " + err.Error()
}

// maxDescribed is how many findings an error message names.
const maxDescribed = 5

func describeFindings(found []finding.Finding) string {
	var lines []string
	for _, f := range found[:min(len(found), maxDescribed)] {
		where := f.Path
		if f.Line > 0 {
			where += fmt.Sprintf(":%d", f.Line)
		}
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(where+": ", ": ")+f.Message+". "+remedy(f)))
	}
	if len(found) > maxDescribed {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-maxDescribed))
	}
	return strings.Join(lines, "\n")
}

// remedy returns a finding's own remedy, or else that of its check.
func remedy(f finding.Finding) string {
	return cmp.Or(f.Remedy, cmp.Or(verify.Lookup(f.Code), &verify.Check{}).Remedy)
}
