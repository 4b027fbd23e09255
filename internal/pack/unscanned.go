package pack

import (
	"path"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/tree"
)

// unscanned names the archives, in which any file may lie unseen by the scan for
// secrets. It goes by their names, since a cached file is not read.
func unscanned(files tree.Listing) (found []finding.Finding) {
	for _, e := range files {
		switch strings.ToLower(path.Ext(e.Path)) {
		case ".zip", ".7z", ".rar", ".xz", ".txz", ".lzma", ".bz2", ".tbz", ".tbz2", ".zst", ".tzst", ".lz4",
			".whl", ".egg", ".conda", ".jar", ".bundle", ".docx", ".xlsx", ".pptx":
			found = append(found, finding.New("secret-unscanned", e.Path, "is an archive that was not searched for secrets"))
		}
	}
	return found
}
