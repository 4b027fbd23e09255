package main

import "github.com/spf13/cobra"

// addCommands adds the commands under the headings of the help, in the order in which they are used.
func addCommands(root *cobra.Command, a *app) {
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("In your own project:",
		initCommand(a), runCommand(a), buildCommand(a), checkCommand(a), snapshotCommand(a), packCommand(a), pushCommand(a))
	group("With an artifact:", verifyCommand(a), unpackCommand(a), fetchCommand(a), attestCommand(a), exportCommand(a))
	group("To look things up:", lsCommand(a), explainCommand(a), diffCommand(a), statsCommand(a), schemaCommand(a))
}
