package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/explain"
	"github.com/artifact/artifact/internal/manifest"
)

func lsCommand(a *app) *cobra.Command {
	var filter explain.Filter
	var totals bool
	cmd := &cobra.Command{
		Use:   "ls [ARTIFACT]",
		Short: "List the runs of the project, or of an artifact",
		Long: `List the runs, with why each is or is not counted and the config keys in which they differ.
The compute totals are of all the runs listed, failed ones included.`,
		Example: `  artifact ls --uncounted
  artifact ls paper.zip --where method=ours --path 'outputs/**'
  artifact ls --totals --format json`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			if isFolder(name) && !isArtifact(name) {
				return usagef("%s is no artifact; to list the runs in a folder, use --path %[1]s", name)
			}
			s, err := open(cmd.Context(), name)
			if err != nil {
				return err
			}
			defer s.Close()
			warnIfForged(cmd, s)
			listing, err := explain.List(s.Ledger, filter)
			var answer explain.Answer = listing
			if totals {
				answer = listing.Totals()
			}
			if err != nil || len(listing) == 0 {
				err = cmp.Or(s.Unread(), err)
			}
			return cmp.Or(a.answer(cmd, answer, err), s.Unread())
		},
	}
	wordsFlag(cmd, &filter.Kinds, "kind", manifest.Research, manifest.Pilot, manifest.Debug, manifest.Quoted)
	wordsFlag(cmd, &filter.Statuses, "status", manifest.Finished, manifest.Unchecked, manifest.Failed, manifest.Incomplete)
	flags := cmd.Flags()
	flags.BoolVar(&filter.Counted, "counted", false, "only the runs that are counted")
	flags.BoolVar(&filter.Uncounted, "uncounted", false, "only the runs that are not counted")
	flags.StringArrayVar(&filter.Where, "where", nil, "only runs with this config value, as `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&filter.Paths, "path", nil, "only runs at or under this `GLOB` (repeatable)")
	flags.BoolVar(&totals, "totals", false, "print the totals instead of the runs")
	cmd.MarkFlagsMutuallyExclusive("counted", "uncounted")
	a.formatFlag(cmd)
	return cmd
}

// wordsFlag adds a filter that takes some of a few words, with commas or more than once.
func wordsFlag(cmd *cobra.Command, words *[]string, name string, allowed ...string) {
	cmd.Flags().Func(name, "only runs of this `"+strings.ToUpper(name)+"`: "+strings.Join(allowed, ", "), func(list string) error {
		for word := range strings.SplitSeq(strings.ToLower(list), ",") {
			if word = strings.TrimSpace(word); !slices.Contains(allowed, word) {
				return errors.New("choose from " + strings.Join(allowed, " "))
			}
			*words = append(*words, word)
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}
