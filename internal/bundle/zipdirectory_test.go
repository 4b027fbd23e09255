package bundle

import (
	"os"
	"strings"
	"testing"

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
