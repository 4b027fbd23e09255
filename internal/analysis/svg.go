package analysis

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// Sizes are in points. A figure of two panels is as wide as a page's text.
const (
	fontSize   = 9.0
	noteSize   = 7.5
	lineHeight = 12.0
	margin     = 6.0
	ink        = "#222222"
	faint      = "#e3e3e3"
)

// colour is from Okabe and Ito's palette, which colour-blind readers can tell apart.
func colour(i int) string {
	palette := [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"}
	return palette[i%len(palette)]
}

// dash tells lines apart in print without colour.
func dash(i int) string { return [...]string{"none", "5 2", "1.5 1.5", "6 2 1.5 2"}[i%4] }

// A canvas gathers the elements of an SVG file.
type canvas struct{ body bytes.Buffer }

// put writes markup. Numbers are rounded, and no argument can be markup.
func (c *canvas) put(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case float64:
			args[i] = coordinate(arg)
		case string:
			args[i] = html.EscapeString(strings.Map(inXML, arg))
		}
	}
	fmt.Fprintf(&c.body, format+"\n", args...)
}

func inXML(r rune) rune {
	if r == 0xFFFE || r == 0xFFFF || r < ' ' {
		return '\uFFFD'
	}
	return r
}

func coordinate(v float64) string { return strconv.FormatFloat(math.Round(v*100)/100+0, 'f', -1, 64) }

func (c *canvas) text(x, y float64, anchor, s string) {
	c.put(`<text x="%v" y="%v" text-anchor="%v">%v</text>`, x, y, anchor, s)
}

func (c *canvas) line(x1, y1, x2, y2 float64, stroke string, width float64) {
	c.put(`<line x1="%v" y1="%v" x2="%v" y2="%v" stroke="%v" stroke-width="%v"/>`, x1, y1, x2, y2, stroke, width)
}

func (c *canvas) box(x1, y1, x2, y2 float64, fill string, opacity float64) {
	c.put(`<rect x="%v" y="%v" width="%v" height="%v" fill="%v" fill-opacity="%v"/>`, x1, y1, x2-x1, y2-y1, fill, opacity)
}

func (c *canvas) dot(x, y, radius float64, fill string, opacity float64) {
	c.put(`<circle cx="%v" cy="%v" r="%v" fill="%v" fill-opacity="%v"/>`, x, y, radius, fill, opacity)
}

// finish adds the notes below a drawing of some size, and returns the file.
func (c *canvas) finish(title string, width, height float64, notes []string) []byte {
	for _, line := range wrap(strings.Join(notes, " "), width-2*margin) {
		height += noteSize + 2
		c.put(`<text x="%v" y="%v" font-size="%v" fill="#555555">%v</text>`, margin, height, noteSize, line)
	}
	height += margin
	var file canvas
	file.put(`<svg xmlns="http://www.w3.org/2000/svg" width="%vpt" height="%vpt" viewBox="0 0 %v %v" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="%v" fill="%v">`, width, height, width, height, fontSize, ink)
	file.put(`<title>%v</title>`, title)
	file.box(0, 0, width, height, "#ffffff", 1)
	return append(append(file.body.Bytes(), c.body.Bytes()...), "</svg>\n"...)
}

// textWidth is a generous guess, as the reader's font is not known.
func textWidth(s string, size float64) (width float64) {
	for _, r := range s {
		switch {
		case r >= 0x2E80:
			width += 1.0
		case strings.ContainsRune(" .,:;'|!ijlftr()[]-/", r):
			width += 0.32
		case strings.ContainsRune("mwMW@%", r):
			width += 0.9
		case 'A' <= r && r <= 'Z':
			width += 0.72
		default:
			width += 0.57
		}
	}
	return width * size * 1.12 // DejaVu Sans stands in for Helvetica on some machines, and is wider
}

func wrap(s string, width float64) (lines []string) {
	for word := range strings.FieldsSeq(s) {
		if last := len(lines) - 1; last >= 0 && textWidth(lines[last]+" "+word, noteSize) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// A span is the range of some values. Its zero value holds none.
type span struct {
	low, high float64
	any       bool
}

func (s *span) add(values ...float64) {
	for _, v := range values {
		switch {
		case math.IsNaN(v) || math.IsInf(v, 0):
		case s.any:
			s.low, s.high = min(s.low, v), max(s.high, v)
		default:
			*s = span{v, v, true}
		}
	}
}

// padded returns the span with a share of its length added at each end. It is never a single point.
func (s span) padded(share float64) span {
	pad := (s.high - s.low) * share
	if s.high-s.low <= 1e-9*math.Abs(s.high) || s.high-s.low < 1e-200 {
		pad = max(math.Abs(s.high)*0.05, 1e-3)
	}
	return span{s.low - pad, s.high + pad, true}
}

// An axis maps a span of values to a stretch of the page.
type axis struct {
	span
	from, to float64
}

func (a axis) at(v float64) float64 { return a.from + (v-a.low)/(a.high-a.low)*(a.to-a.from) }

type tick struct {
	value float64
	label string
}

// ticks returns from two to six round values.
func (s span) ticks() (ticks []tick) {
	exponent := int(math.Floor(math.Log10((s.high - s.low) / 5)))
	step := math.Pow10(exponent)
	for _, times := range []float64{1, 2, 5, 10} {
		if step = times * math.Pow10(exponent); (s.high-s.low)/step <= 5.5 {
			break
		}
	}
	digits, unit, suffix := max(0, -int(math.Floor(math.Log10(step)+1e-9))), 1.0, ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if step >= unit*1000 {
			unit, suffix = unit*1000, next
		}
	}
	for i := math.Ceil(s.low/step - 1e-9); i*step <= s.high+step*1e-9 && len(ticks) < 8; i++ {
		label := fixed(i*step/unit, digits) + suffix
		if i == 0 && suffix != "" {
			label = "0"
		} else if len(label) > 8 {
			label = strconv.FormatFloat(i*step, 'g', 6, 64)
		}
		ticks = append(ticks, tick{i * step, strings.Replace(label, "-", "−", 1)})
	}
	return ticks
}

// bottomAxis draws an axis along the foot of a panel, with grid lines up to its top.
func (c *canvas) bottomAxis(x axis, top, bottom float64, label string) {
	for _, t := range x.ticks() {
		c.line(x.at(t.value), top, x.at(t.value), bottom, faint, 0.5)
		c.line(x.at(t.value), bottom, x.at(t.value), bottom+3, ink, 0.6)
		c.text(x.at(t.value), bottom+lineHeight+1, "middle", t.label)
	}
	c.line(x.from, bottom, x.to, bottom, ink, 0.6)
	c.text((x.from+x.to)/2, bottom+2*lineHeight+2, "middle", label)
}

// leftAxis draws an axis up the side of a panel, with its label at the edge given.
func (c *canvas) leftAxis(y axis, edge, left, right float64, label string) {
	for _, t := range y.ticks() {
		c.line(left, y.at(t.value), right, y.at(t.value), faint, 0.5)
		c.line(left-3, y.at(t.value), left, y.at(t.value), ink, 0.6)
		c.text(left-5, y.at(t.value)+3, "end", t.label)
	}
	c.line(left, y.from, left, y.to, ink, 0.6)
	c.put(`<text transform="translate(%v %v) rotate(-90)" text-anchor="middle">%v</text>`, edge+fontSize, (y.from+y.to)/2, label)
}
