package verify

import (
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/rlevel"
)

const getAgain = "Get the artifact again from where it was published, or ask its author to pack it again."

func fileChecks() []*Check {
	damage := func(code, summary, remedy string) *Check {
		return &Check{Code: code, Severity: finding.Error, Blocks: rlevel.R0, Summary: summary, Remedy: remedy}
	}
	local := func(code string, severity finding.Severity, summary, remedy string) *Check {
		return &Check{Code: code, Severity: severity, Local: true, Summary: summary, Remedy: remedy}
	}
	expected := damage("id-mismatch", "The artifact has the ID given with --expect.", "Get the artifact that the paper names, or correct the ID.")
	expected.Late, expected.Run = true, func(p *Pass) {
		if !p.isExpected() {
			p.Fault("SHA256SUMS", "gives the ID %s, and %s was expected", p.ID, p.Options.Expect)
		}
	}
	return []*Check{
		damage("archive-damaged", "The artifact is a whole ZIP or a folder.", getAgain),
		damage("archive-unsafe", "Unpacking the artifact cannot write outside its folder, or one file over another.", "Do not unpack it with other tools. Ask its author to pack it again."),
		damage("sums-invalid", "SHA256SUMS is there, in its one valid form.", getAgain),
		damage("format-newer", "This release knows the format's version.", "Install a newer release of artifact."),
		damage("limit-exceeded", "Every file is within the limits of docs/limits.md.", "Make the file smaller, or hold it by reference."),
		damage("file-changed", "Each file has the digest that is listed for it.", getAgain),
		damage("file-missing", "Each listed file is there.", getAgain),
		damage("file-extra", "Each file is listed.", "Remove it, or get the artifact again."),
		damage("file-unreadable", "Each file can be read.", "Correct its permissions, or name it under omit in artifact.yaml."),
		damage("schema-invalid", "Each JSON file fits its schema.", getAgain),
		damage("manifest-mismatch", "The manifest, the configs and the other generated files are those that the logs and artifact.yaml give.",
			"It was edited after packing. Ask its author to pack it again."),
		expected,
		local("name-invalid", finding.Error, "Each name can be unpacked on every system.", "Rename it, or name it under omit in artifact.yaml."),
		local("lfs-pointer", finding.Error, "Files kept in Git LFS have been downloaded.", "Run `git lfs pull`, or name it under omit in artifact.yaml."),
		local("source-untracked", finding.Warning, "No source file is left out only because git does not track it.",
			"Add it to git, or name it under include or omit in artifact.yaml."),
		local("link-outside", finding.Warning, "No link leads out of the project, unless artifact.yaml names it.",
			"Name it under include in artifact.yaml to pack what it leads to, or under omit."),
		{
			Code: "glob-unmatched", Severity: finding.Error, Blocks: rlevel.R1,
			Summary: "Each path and glob in artifact.yaml matches something.",
			Remedy:  "Correct it, or bring the files back. Paths are relative to artifact.yaml.",
		},
	}
}

func (e *Evidence) isExpected() bool {
	want := strings.TrimPrefix(strings.ToLower(e.Options.Expect), "sha256:")
	return want == "" || e.ID != "" && strings.HasPrefix(e.ID.Encoded(), want)
}
