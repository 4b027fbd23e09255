package secrets

import (
	"bytes"
	"encoding/binary"
)

// valueOf returns where the value starts whose name ends at i. If the value is
// stored with its length, b comes back cut at its end.
func valueOf(b []byte, i int) (cut []byte, start int) {
	rest := b[i:]
	switch {
	case len(rest) > 3 && rest[0] == 0x94 && rest[1] == 0x8c: // a pickle of protocol 4
		return b, i + 3
	case len(rest) > 2 && rest[0] == 'q' && rest[2] == 'X': // one of protocol 2, as torch.save writes
		start = min(len(b), i+7)
		return withinPickled(b, start, start), start
	case len(rest) > 5 && rest[0] == 'r' && rest[5] == 'X': // the same, after its first 256 objects
		start = min(len(b), i+10)
		return withinPickled(b, start, start), start
	case len(rest) > 3 && rest[0] == 0x82 && rest[1] == 0x01: // a config's JSON value in a .wandb log
		return b, textValue(b, i+3)
	case len(rest) > 2 && rest[0] == '*': // the next of the command's arguments there
		return b[:min(len(b), i+2+int(rest[1]))], i + 2
	}
	return b, textValue(b, i)
}

// withinPickled cuts b at the end of the string that holds b[start:end] in a
// pickle of protocol 2, where a letter follows every string.
func withinPickled(b []byte, start, end int) []byte {
	from := max(0, start-64)
	text := from + bytes.LastIndexByte(b[from:start], 0) + 1
	if text < 5 || b[text-5] != 'X' {
		return b
	}
	if stop := int64(text) + int64(binary.LittleEndian.Uint32(b[text-4:])); stop >= int64(end) && stop < int64(len(b)) {
		return b[:stop]
	}
	return b
}

// fillers are the words that may stand between a name and its value. A value on
// the next line must be indented or in a list, or it might be a table's first cell.
var fillers = [...]string{
	"\n ", "\n\t", "\n- ", "\r", "(", ") or", "<-", "str =", "str | None", "Optional[str]", "type=str", "default=",
	"value:", `value"`, `value\"`, "desc: null", `desc": null`,
}

// textValue passes over what stands between a name and its value, in shell,
// YAML, JSON (also inside a JSON string), INI, Python and R.
func textValue(b []byte, i int) int {
	for range 8 {
		i = between.span(b, i, 48)
		n := fillerAt(b, i)
		if n == 0 {
			break
		}
		i += n
	}
	return i
}

func fillerAt(b []byte, i int) int {
	for _, filler := range fillers {
		if hasFold(b[i:], filler) {
			return len(filler)
		}
	}
	if hasFold(b[i-1:], ":-") || hasFold(b[i-1:], " - ") { // a shell's default, or an item of a list
		return 1
	}
	return 0
}

func endsValue(b []byte, i int) bool {
	return i == len(b) || !word[b[i]] && b[i] != '(' && b[i] != '-' && b[i] != '/'
}
