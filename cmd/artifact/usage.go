package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// arguments accepts from least to most arguments, and answers others with the command's usage.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("an argument is missing\nUsage: %s", cmd.UseLine())
		} else if len(args) > most {
			return fmt.Errorf("%q is an argument too many\nUsage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// flagError names the commands that do have a flag which this one lacks.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[interface {
		error
		GetSpecifiedName() string
	}](err)
	if !ok || cmd.Flag(unknown.GetSpecifiedName()) != nil {
		return err
	}
	var owners []string
	for _, other := range cmd.Root().Commands() {
		if f := other.Flags().Lookup(unknown.GetSpecifiedName()); f != nil && !f.Hidden {
			owners = append(owners, other.Name())
		}
	}
	if owners == nil {
		return err
	}
	return fmt.Errorf("%w; it is a flag of %s", err, strings.Join(owners, ", "))
}
