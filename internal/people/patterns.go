package people

import (
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// A pattern finds what identifies someone by its form.
type pattern struct {
	kind     Kind
	worthIt  func(text string) bool // a quick test, since most texts have none
	form     *regexp.Regexp
	confirms func(m Mention) bool
}

var (
	email     = regexp.MustCompile(`[\pL\d._%+'-]+@[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}`)
	phoneForm = regexp.MustCompile(`^(\+[1-9][\d ().-]{8,}|(1[ .-])?\(\d{2,4}\) ?\d{3,4}[ .-]?\d{4}|(1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}|0[1-9]\d{0,3}([ .-]?\d{2,4}){2,4})$`)
	phoneCue  = regexp.MustCompile(`(?i)phone|\b(call|text|ring|reach) (me|us|her|him|my|them)\b|\b(cell|mobile|my|her|his|[md][aou][md]['’]s) number|\btel\b`)
	longRun   = regexp.MustCompile(`\d{6,}`)
	dateRun   = regexp.MustCompile(`^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d`)
)

var patterns = []pattern{
	{Email, func(text string) bool { return strings.Contains(text, "@") }, email, func(Mention) bool { return true }},
	{Phone, func(text string) bool { return digitsIn(text) >= 7 }, regexp.MustCompile(`[+(]?\d+(?:(?:\) ?| \(|[ .-])\d+)*`), isPhone},
	{
		School, func(text string) bool {
			return strings.Contains(text, " School") || strings.Contains(text, " Elementary") || strings.Contains(text, " Academy")
		},
		regexp.MustCompile(`(\p{Lu}[\pL'’]+ ){1,3}(Elementary( School)?|Academy|(High|Middle|Primary|Secondary|Charter) School)\b`),
		func(m Mention) bool {
			return !smallWords[strings.ToLower(strings.Fields(m.word())[0])] || strings.Count(m.word(), " ") > 2 || !strings.HasSuffix(m.word(), "School")
		},
	},
}

func digitsIn(text string) (n int) {
	for i := range len(text) {
		if text[i]-'0' < 10 {
			n++
		}
	}
	return n
}

// isPhone is wary, since mathematics lessons are full of long numbers.
func isPhone(m Mention) bool {
	n := digitsIn(m.word())
	return n >= 7 && n <= 15 && (n >= 9 && phoneForm.MatchString(m.word()) && strings.ContainsAny(m.word(), "23456789") || phoneCue.MatchString(m.before()))
}

// eachPattern visits the finds of each pattern in turn.
func eachPattern(text string, visit func(Kind, Mention)) {
	for _, p := range patterns {
		if !p.worthIt(text) {
			continue
		}
		for _, at := range p.form.FindAllStringIndex(text, -1) {
			if m := (Mention{text, at[0], at[1]}); p.confirms(m) {
				visit(p.kind, m)
			}
		}
	}
}

// isIdentifier reports an attribute whose whole value points to someone, such as a student's number.
func isIdentifier(header, value string) bool {
	header = table.Key(header)
	return holdsID.MatchString(header) || email.FindString(value) == value ||
		holdsName.MatchString(header) && digitsIn(value) >= 4 || !holdsTime.MatchString(header) && code.MatchString(value) && numbersIn(value) != nil
}

// numbersIn returns the long numbers in a title that are not dates.
func numbersIn(title string) (numbers []string) {
	for _, run := range longRun.FindAllString(title, -1) {
		if !dateRun.MatchString(run) {
			numbers = append(numbers, run)
		}
	}
	return numbers
}
