package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/refs"
	"github.com/artifact/artifact/internal/remote"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/verify"
)

func fetchCommand(a *app) *cobra.Command {
	var o remote.Options
	var into string
	var only []string
	var list bool
	cmd := &cobra.Command{
		Use:   "fetch [ARTIFACT]",
		Short: "Download the data and checkpoints that are held by reference",
		Long: `Download what an artifact, or the working copy that you are in, holds by reference, to its place in the author's layout.
The URIs are shown first. Nothing gets its name until its digest is right, and a download that stopped goes on where it was.`,
		Example: `  artifact fetch paper.zip --list
  artifact unpack paper.zip work && artifact -C work fetch`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := open(cmd.Context(), strings.Join(args, ""))
			if err != nil {
				return err
			}
			defer s.Close()
			wanted, err := refs.Published(s, only)
			if err != nil {
				return err
			}
			if err := pinToArtifact(cmd.Context(), s, wanted); err != nil {
				return err
			}
			if list {
				return a.printReferences(cmd, wanted)
			}
			refs.Show(cmd.Context(), wanted)
			return a.printTransfers(cmd, "fetched", refs.FetchInto(cmd.Context(), s, wanted, into, o))
		},
	}
	cmd.Flags().StringVarP(&into, "output", "o", "", "download into `DIR`, and not the current project or folder")
	cmd.Flags().StringArrayVar(&only, "only", nil, "only the data sets and checkpoints that this `NAME` or glob matches")
	cmd.Flags().BoolVar(&list, "list", false, "show the URIs, and download nothing")
	remoteFlags(cmd, &o)
	a.formatFlag(cmd)
	return cmd
}

// pinToArtifact holds a working copy's references to the artifact that it was unpacked from, if any.
func pinToArtifact(ctx context.Context, s *survey.Survey, wanted []refs.Ref) error {
	if s.Dir == "" {
		return nil
	}
	saved, err := pack.SavedStore(ctx, s.Dir)
	if err != nil {
		return err
	}
	return refs.Pin(wanted, saved)
}

func (a *app) printReferences(cmd *cobra.Command, all []refs.Ref) error {
	if a.json() {
		return render.JSON(cmd.OutOrStdout(), append([]refs.Ref{}, all...))
	}
	for _, r := range all {
		fmt.Fprintln(cmd.OutOrStdout(), text.Printable(r.String()))
	}
	return nil
}

// printTransfers reports what fetch or push did, and gives the exit code.
func (a *app) printTransfers(cmd *cobra.Command, verb string, outcomes []refs.Outcome) error {
	report := struct {
		OK       bool              `json:"ok"`
		Done     []refs.Outcome    `json:"done"`
		Findings []finding.Finding `json:"findings"`
	}{Done: []refs.Outcome{}}
	var faults []finding.Finding
	for _, out := range outcomes {
		if f, ok := errors.AsType[finding.Finding](out.Err); ok {
			faults = append(faults, f)
		} else if out.Err != nil {
			return out.Err
		} else {
			report.Done = append(report.Done, out)
		}
	}
	report.OK, report.Findings = faults == nil, verify.Complete(faults)
	w := cmd.OutOrStdout()
	if a.json() {
		return errors.Join(render.JSON(w, report), exitFor(report.Findings))
	}
	for _, out := range report.Done {
		fmt.Fprintln(w, text.Printable(fmt.Sprintf("%-13s  %s", map[bool]string{true: verb, false: "already there"}[out.Moved], out.Path)))
	}
	if len(outcomes) == 0 {
		fmt.Fprintln(w, "Nothing was "+verb+": no data set or checkpoint has a URI for that.")
	}
	return errors.Join(render.Findings(w, report.Findings, style()), exitFor(report.Findings))
}
