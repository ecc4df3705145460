// Package wording cleans text and names.
package wording

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/words"
)

// The names that stand in for people.
const (
	UnknownSpeaker = "Unknown"
	OnlySpeaker    = "Speaker"
	// SharedName stands for a word that is part of several people's names, or may be a name.
	SharedName = "[name]"
)

// Aside matches a remark in brackets.
var Aside = regexp.MustCompile(`\(.*\)|\[.*\]`)

var missingValues = Set("na n/a #n/a nan <na> null")

// IsMissing reports what R, pandas and Excel write for an empty cell, in lower case.
func IsMissing(cell string) bool { return missingValues[cell] }

// commonWords are those in speakers' names that identify nobody.
var commonWords = Set(`speaker speakers student students teacher teachers tutor instructor professor researcher interviewer
		interviewee participant facilitator moderator observer member partner guest host child children boy girl man woman male
		female class group team all both everyone someone other others several multiple unknown unidentified voice user assistant
		mr mrs ms miss mx dr prof sir jr sr ss sn ta the and of he him his she her hers they them iphone ipad phone laptop`)

// Set makes a set of the words in a list.
func Set(list string) map[string]bool { return words.Set(list) }

// NamesNobody reports a word such as "speaker2" or "teacher", in lower case.
func NamesNobody(word string) bool { return commonWords[strings.TrimRightFunc(word, unicode.IsDigit)] }

// RecogniserName is a label that a speech recogniser hands out afresh in each recording.
var RecogniserName = regexp.MustCompile(`^(speaker|spk|member)[ _-]?(\d+|[a-z])?$`)

func IsDigit(c byte) bool { return c >= '0' && c <= '9' }
