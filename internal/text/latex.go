package text

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var latexSymbols = sync.OnceValue(func() map[rune]string {
	symbols := map[rune]string{
		'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
		'`': `\textasciigrave{}`, '"': `\texttt{"}`, '±': `$\pm$`, '−': `\ensuremath{-}`, '–': `\textendash{}`, '—': `\textemdash{}`, '§': `\S{}`, '‡': `\ddag{}`, '†': `\dag{}`,
	}
	for _, r := range "#$%&_{}" {
		symbols[r] = `\` + string(r)
	}
	math := "×times ·cdot ≤leq ≥geq ≈approx ≠neq ∞infty ↑uparrow ↓downarrow →rightarrow ←leftarrow ℓell µmu αalpha βbeta γgamma δdelta εvarepsilon " +
		"ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega " +
		"ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega"
	for word := range strings.FieldsSeq(math) {
		runes := []rune(word)
		symbols[runes[0]] = `\ensuremath{\` + string(runes[1:]) + `}`
	}
	return symbols
})

// LaTeX makes text that prints as it reads, with no package, under any engine.
func LaTeX(s string) string {
	var b strings.Builder
	// A command before it would take these as its own.
	if strings.HasPrefix(s, "[") || strings.HasPrefix(s, "*") {
		b.WriteString("{}")
	}
	last := ' '
	for _, r := range norm.NFC.String(Printable(s)) {
		switch symbol, special := latexSymbols()[r]; {
		case special:
			b.WriteString(symbol)
		case r == last && strings.ContainsRune("-',", r):
			b.WriteString("{}" + string(r)) // no ligature
		case r <= unicode.MaxASCII || inPDFLaTeX(r):
			b.WriteRune(r)
		default:
			// pdflatex would stop at it, so there it prints as its code.
			fmt.Fprintf(&b, `{\ifdefined\Umathcode %c\else[U+%04X]\fi}`, r, r)
		}
		last = r
	}
	return b.String()
}

// inPDFLaTeX reports whether pdflatex can set a character in its default fonts.
func inPDFLaTeX(r rune) bool {
	parts := []rune(norm.NFD.String(string(r)))
	const ogonek = '\u0328'
	return strings.ContainsRune("ßøØæÆœŒłŁ°²³‘’“”…", r) || r < 0x180 && len(parts) == 2 && parts[0] <= unicode.MaxASCII && parts[1] != ogonek
}
