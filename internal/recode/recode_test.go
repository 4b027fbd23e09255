package recode

import "testing"

func TestBinary(t *testing.T) {
	for head, want := range map[string]bool{
		"a,b\r\n1,2\n": false, "\x80 5 for the ticket": false, "a\x00b": true,
		"\x80\x02U\x0f/home/alice/runq.": true, // Python 2's pickle of a string, whose length would go wrong if it were rewritten
	} {
		if Binary([]byte(head)) != want {
			t.Errorf("Binary(%q) is not %v", head, want)
		}
	}
}
