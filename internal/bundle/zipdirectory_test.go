package bundle

import (
	"os"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/testenv"
)

func TestEndRecordThatSpellsItsSignature(t *testing.T) {
	e := zipEntry{name: "a"}
	e.size = int64(le.Uint32([]byte(endSignature))) - e.headerLen()
	e.packed = e.size
	central, offset := e.appendCentral(nil), e.headerLen()+e.size
	end := directory{1, int64(len(central)), offset}.appendEnd(central)
	f := testenv.Must(os.OpenFile(save(t, e.appendLocal(nil)), os.O_RDWR, 0))
	defer f.Close()
	testenv.Must(f.WriteAt(end, offset))
	if members, err := (&zipFile{file: f, size: offset + int64(len(end))}).members(); err != nil || len(members) != 1 {
		t.Errorf("got %v, %v", members, err)
	}
}

func TestNamesThatWindowsLoses(t *testing.T) {
	for name, want := range map[string]bool{"runs/12:00/log": true, "why?": true, "v1./a": true, "a ": true, "a b/.c.d": false} {
		if got := missingFile(name).Remedy; strings.Contains(got, "Windows") != want {
			t.Errorf("%q: %q", name, got)
		}
	}
}

func TestNamesInTheCodePagesOfWindows(t *testing.T) {
	for name, raw := range map[string]string{
		"søk.py": "s\x9bk.py", "łza.py": "\x88za.py", "да.py": "\xa4\xa0.py", "实验/a": "\xca\xb5\xd1\xe9/a", "学.py": "\xd1\xa7.py", "表1.csv": "\x95\x5c1.csv",
	} {
		files := map[string]string{name: "text"}
		wantIntact(t, save(t, foreignZip(renamed(withSums("", files), name, raw))), digest.FromString(sumsOf(files)), files)
		wantFinding(t, save(t, foreignZip(with(renamed(withSums("", files), name, raw), raw, "other"))), "file-changed", "digest")
	}
}

func TestMarkOfTheWebIsClutter(t *testing.T) {
	files := with(withSums("", smallFiles()), "manifest.json:Zone.Identifier", "[ZoneTransfer]")
	wantIntact(t, save(t, foreignZip(files)), digest.FromString(files[sumsName]), smallFiles())
}

func TestSizeThatMayHaveWrapped(t *testing.T) {
	for m, want := range map[member]bool{
		{method: methodDeflate, size: 9, packed: 5 << 20}: true, {method: methodDeflate, size: 9, packed: 1 << 20}: false, {size: 5 << 20, packed: 5 << 20}: false,
	} {
		if got := damagedEntry(&m).Remedy; strings.Contains(got, "macOS") != want {
			t.Errorf("%+v: %q", m, got)
		}
	}
}
