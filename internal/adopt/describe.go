package adopt

import (
	"fmt"
	"io"
	"strings"

	"github.com/artifact/artifact/internal/text"
)

// Describe says in a few lines what was found, and what to do next.
func (d *Draft) Describe(w io.Writer) {
	row := func(label string, items ...string) {
		if len(items) > 0 {
			fmt.Fprintf(w, "  %-12s %s\n", label, text.Printable(text.Some(items, 4)))
		}
	}
	fmt.Fprintf(w, "Wrote %s\n\n", strings.Join(d.Files, ", "))
	for _, r := range d.Runs {
		row("Runs", fmt.Sprintf("%d in %s (%s), %d counted", r.Found, r.Glob, r.Layout, r.Counted))
	}
	for _, r := range d.Reports {
		row("Report", r.Outputs...)
	}
	row("Locks", d.Environment...)
	row("Data", d.Data...)
	row("Checkpoints", d.Checkpoints...)
	for _, n := range d.Notes {
		if n.Paths != nil {
			n.Message = text.Some(n.Paths, 3) + ": " + n.Message
		}
		if n.Fails {
			n.Message += ", so `artifact check` will fail"
		}
		fmt.Fprintf(w, "\n! %s\n  %s\n", text.Printable(n.Message), text.Printable(n.Remedy))
	}
	grid := ""
	if len(d.Runs) > 0 {
		grid = "confirm the grid, and "
	}
	fmt.Fprintf(w, "\nRead artifact.yaml: %suncomment the guesses that are true. Then run\n  %s\n", grid, d.Next)
}
