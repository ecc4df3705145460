package docx

import (
	"strings"
	"unicode"
)

// Word keeps a character of a picture font as its place in that font, mostly plus 0xF000.
const pictureFontBase = 0xf000

// pictureFonts gives runs of characters by the place of the first. Of Wingdings it has what Word's own
// corrections insert, such as the arrow for -->, and the usual ticks and bullets.
var pictureFonts = map[string]map[rune]string{
	"symbol": {
		0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
		0xa2: "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
		0xc4: "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨",
		0xe5: "∑", 0xf1: "⟩∫",
	},
	"wingdings": {0x4a: "☺😐☹", 0x6c: "●", 0x6e: "■□", 0x9f: "•", 0xa7: "▪", 0xd8: "➢", 0xdf: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳", 0xfb: "✗✓☒☑"},
}

// symbolIn returns the character at a place in a font, or the replacement character if it is not known.
func symbolIn(font string, place rune) rune {
	font = strings.ToLower(font)
	runs, known := pictureFonts[font]
	if place >= pictureFontBase && place <= pictureFontBase+0xff {
		place -= pictureFontBase
	} else if !known && !strings.Contains(font, "dings") && unicode.IsGraphic(place) {
		return place
	}
	for first, run := range runs {
		if characters := []rune(run); place >= first && int(place-first) < len(characters) {
			return characters[place-first]
		}
	}
	return unicode.ReplacementChar
}
