package main

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/attest"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/verify"
)

func verifyCommand(a *app) *cobra.Command {
	var o verify.Options
	var trust string
	cmd := &cobra.Command{
		Use:   "verify ARTIFACT",
		Short: "Check an artifact, and say which level it reaches",
		Long: `Check a ZIP or folder: every byte against its digest, the manifest against the logs, and the ledger of runs.
None of the author's code runs unless you ask, and then only in a sandbox.
--rerun implies --smoke, which implies --rebuild.`,
		Example: `  artifact verify paper.zip
  artifact verify paper.zip --smoke --require R2
  artifact verify paper.zip --receipt receipt.json --trust allowed_signers --require R4`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("trust") {
				if o.Trust, err = attest.ReadSigners(trust); err != nil {
					return usagef("--trust: %w", err)
				}
			}
			if err := checkVerifyUsage(args[0], o); err != nil {
				return err
			}
			r, err := verify.Artifact(cmd.Context(), args[0], o)
			return a.report(cmd, r, err)
		},
	}
	expectFlag(cmd, &o)
	cmd.Flags().StringArrayVar(&o.Receipts, "receipt", nil, "also read the receipt in `FILE`; may be given more than once")
	cmd.Flags().StringVar(&trust, "trust", "", "believe receipts from the keys in this allowed-signers `FILE`")
	requireFlag(cmd, &o.Require, "confirmed")
	execFlags(cmd, &o.ExecOptions)
	dataFlags(cmd, &o.DataOptions)
	a.formatFlag(cmd, render.Formats...)
	return cmd
}

// An idFlag is an artifact's ID, or its start.
type idFlag string

func (f *idFlag) String() string { return string(*f) }
func (f *idFlag) Type() string   { return "string" }

func (f *idFlag) Set(id string) error {
	if !regexp.MustCompile(`^(?i)(sha256:)?[0-9a-f]{16,64}$`).MatchString(id) {
		return errors.New("--expect takes the ID that pack printed, or at least its first 16 digits")
	}
	*f = idFlag(id)
	return nil
}

func expectFlag(cmd *cobra.Command, o *verify.Options) {
	cmd.Flags().Var((*idFlag)(&o.Expect), "expect", "fail unless the artifact has this `ID`")
}

func checkVerifyUsage(name string, o verify.Options) error {
	if o.Trust == nil && o.Confirms().Below(o.Require) {
		needs := map[rlevel.Level]string{rlevel.R2: "--smoke", rlevel.R3: "--rerun N", rlevel.R4: "--trust FILE", rlevel.R5: "--trust FILE"}
		return usagef("%s cannot be confirmed without %s", o.Require, needs[o.Require])
	}
	for _, receipt := range o.Receipts {
		if err := mustExist(receipt); err != nil {
			return err
		}
	}
	return mustExist(name)
}
