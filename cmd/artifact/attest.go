package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/attest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/verify"
)

type attestOptions struct {
	verify.Options
	key, out, replication string
	attach                bool
}

func attestCommand(a *app) *cobra.Command {
	var o attestOptions
	cmd := &cobra.Command{
		Use:   "attest ARTIFACT [RECEIPT]",
		Short: "Verify an artifact, and sign a receipt of what was confirmed",
		Long: `Verify an artifact and, if all holds, sign a receipt of its ID, what was confirmed, and where.
With --replication, the receipt also says which way the claims point in an artifact of your own runs.
A signature shows who signed, not that they are independent.`,
		Example: `  artifact attest paper.zip --key ~/.ssh/id_ed25519 --smoke -o receipt.json
  artifact attest paper.zip --key ~/.ssh/id_ed25519 --rerun 2 --replication ours.zip -o receipt.json
  artifact attest paper.zip --attach receipt.json`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.checkUsage(args); err != nil {
				return err
			}
			if len(args) == 2 {
				return attachFile(cmd.Context(), args[0], args[1])
			}
			r, err := o.sign(cmd.Context(), args[0])
			if err == nil && !r.OK {
				defer progress.Say(cmd.Context(), "Nothing was signed.")
			}
			return a.report(cmd, r, err)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.key, "key", "", "sign with the SSH key in `FILE`: a private key, or the public half of one in ssh-agent")
	f.StringVarP(&o.out, "output", "o", "", "write the receipt to `FILE`")
	f.BoolVar(&o.attach, "attach", false, "add the receipt to the artifact, whose ID stays the same")
	f.StringVar(&o.replication, "replication", "", "your own `ARTIFACT`, with a claim of the same name")
	expectFlag(cmd, &o.Options)
	execFlags(cmd, &o.ExecOptions)
	dataFlags(cmd, &o.DataOptions)
	a.formatFlag(cmd, render.Formats...)
	return cmd
}

func (o *attestOptions) checkUsage(args []string) error {
	switch {
	case len(args) == 2 && (!o.attach || o.key+o.out+o.replication+o.Expect != "" || o.Asked()):
		return usagef("a receipt that is already signed goes with --attach, and no other flag")
	case len(args) == 1 && o.key == "":
		return usagef("name the key to sign with, as in --key ~/.ssh/id_ed25519")
	case len(args) == 1 && o.out == "" && !o.attach:
		return usagef("say where the receipt goes: -o FILE, --attach, or both")
	}
	for _, name := range append([]string{o.key, o.replication}, args...) {
		if err := mustExist(name); name != "" && err != nil {
			return err
		}
	}
	if o.out == "" {
		return nil
	}
	// A receipt may be another person's, and cannot be made again.
	if _, err := os.Lstat(o.out); !errors.Is(err, fs.ErrNotExist) {
		return usagef("%s exists; remove it, or name a new file", o.out)
	}
	_, err := outputPath(o.out)
	return err
}

func (o *attestOptions) sign(ctx context.Context, name string) (*result.Result, error) {
	key, err := attest.OpenKey(ctx, o.key)
	if err != nil {
		return nil, usageError{err}
	}
	r, seen, err := verify.Witness(ctx, name, o.replication, o.Options)
	if seen == nil {
		return r, err
	}
	seen.Where.Tool = versionText()
	receipt, err := attest.Sign(digest.Digest(r.ID), *seen, key)
	if err == nil && o.out != "" {
		if err = safefile.Write(o.out, receipt, 0o666); err == nil {
			r.Notes = append(r.Notes, "signed, and written to "+o.out)
		}
	}
	if err == nil && o.attach {
		err = attest.Attach(ctx, name, receipt)
	}
	return r, err
}

func attachFile(ctx context.Context, artifact, name string) error {
	receipt, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return attest.Attach(ctx, artifact, receipt)
}
