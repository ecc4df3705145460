// Package roles tells teachers from students, by their names and by their talk.
package roles

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Role is a speaker's part in a conversation.
type Role string

// The roles.
const (
	Student Role = "student"
	// Teacher is any adult who leads: a tutor, a researcher, an interviewer.
	Teacher Role = "teacher"
	// Other is a video, the blackboard or a visitor: context, counted nowhere.
	Other Role = "other"
	// Everyone is only for a Dimension that codes students and teachers.
	Everyone Role = "all"
)

// OfSpeaker reports a role that a speaker can have.
func (r Role) OfSpeaker() bool { return r == Student || r == Teacher || r == Other }

// Ground is the reason for a member's role. The first that speaks decides.
type Ground string

// The grounds, in order.
const (
	ByChoice Ground = "choice" // Options.Roles
	ByFile   Ground = "file"   // a role column, or the format's own list of participants
	ByName   Ground = "name"
	ByTalk   Ground = "talk"
)

// The values of Options.FindRoles, besides the empty one, which takes every ground.
const (
	// RolesByNames never judges by talk, which rests on the whole conversation.
	RolesByNames = "names"
	// RolesNone makes everyone a student.
	RolesNone = "none"
)

// Member describes one of a conversation's speakers.
type Member struct {
	Role Role `json:"role"`
	// Ground is empty for a student of whom nothing spoke.
	Ground Ground `json:"ground,omitempty"`
	// Unnamed is set for a name such as S or SS, which stands for different people at different turns.
	Unnamed bool `json:"unnamed,omitempty"`
	// Joint is set for people who speak together, as in "Ann & Bo".
	Joint bool `json:"joint,omitempty"`
}

var (
	teacherWords = wording.Set(`teacher teachers coteacher tutor instructor lecturer professor researcher interviewer investigator experimenter
		facilitator moderator educator coach adult aide paraprofessional lehrer lehrerin lehrkraft profesor profesora maestro maestra docente
		docent enseignant enseignante professeur professora insegnante leraar lerares lärare`)
	studentWords = wording.Set(`student students pupil pupils learner child children kid kids boy boys girl girls peer tutee interviewee
		schüler schülerin alumno alumna estudiante élève aluno aluna leerling elev`)
	titles = wording.Set(`mr mrs ms miss mx dr prof sr sra srta mme mlle herr frau`)

	teacherCode = regexp.MustCompile(`^(t ?\d*|r ?\d+|t ?\d* ?/ ?r ?\d*|tchr ?\d*|ta ?\d+)$`)
	otherName   = regexp.MustCompile(`^(the )?((black|white|chalk|smart) ?board|board|video( clip)?|film|tv|television|recording|audio|computer|screen|slide|projector|` +
		`narrator|announcer|announcement|intercom|loudspeaker|pa system|bell|visitor|observer|videographer|camera ?(man|woman|person| operator)?)( ?\d+)?$`)
	studentCode = regexp.MustCompile(`^(s|st|ss|sn) ?\d+$`)
	unnamed     = regexp.MustCompile(`^(s+|sn|sx|sts?|students?|pupils?|child(ren)?|boys?|girls?|(whole )?class|all|everyone|group|` +
		`(several|many|some|other|another|multiple|unknown|unidentified)( (students?|speakers?|voices))?)?\W*$`)
)

// Named is what a name alone says.
func Named(name string) Member {
	if parts := people.JointParts(name); parts != nil {
		if slices.ContainsFunc(parts, func(part string) bool { return InName(part) != Teacher }) {
			return Member{Role: Student, Ground: ByName, Joint: true}
		}
		return Member{Role: Teacher, Ground: ByName, Joint: true}
	}
	if unnamed.MatchString(wording.NameKey(name)) {
		return Member{Role: Student, Ground: ByName, Unnamed: true}
	}
	if role := InName(name); role != "" {
		return Member{Role: role, Ground: ByName}
	}
	return Member{Role: Student}
}

// InName is empty if a name says nothing.
func InName(name string) (role Role) {
	key := strings.Trim(wording.NameKey(name), ".?[]() ")
	switch {
	case teacherCode.MatchString(key) || name == "TA" || name == "CT":
		return Teacher
	case studentCode.MatchString(key):
		return Student
	case otherName.MatchString(key):
		return Other
	}
	for start, end := words.NextLetters(key, 0); start < end; start, end = words.NextLetters(key, end) {
		word := key[start:end]
		if teacherWords[word] || start == 0 && titles[word] && strings.ContainsFunc(key[end:], func(r rune) bool { return r >= 'a' }) {
			return Teacher // "student teacher" too
		}
		if studentWords[word] {
			role = Student
		}
	}
	return role
}

// InCell reads the value of a role column, and is empty if that is no role.
func InCell(cell string) Role {
	switch wording.NameKey(cell) {
	case "s", "participant":
		return Student
	case "r", "ta", "assistant", "teaching assistant":
		return Teacher
	case "o", "other", "media", "environment":
		return Other
	}
	return InName(cell)
}

// ByConvention reads the single letters of the TIMSS video studies, where a conversation follows them: T is the teacher,
// SN a new student, E the entire class, B the blackboard, V a video and O anyone else.
func ByConvention(speakers []string, members []Member) []Member {
	has := func(name string) bool { return slices.Contains(speakers, name) }
	if !has("T") || !has("SN") && !(has("S") && (has("SS") || has("Ss"))) || has("A") { // after an A, B is a student
		return members
	}
	members = slices.Clone(members)
	for i, name := range speakers {
		switch {
		case members[i].Ground != "":
		case name == "E":
			members[i] = Member{Role: Student, Ground: ByName, Unnamed: true}
		case name == "B" || name == "V" || name == "O":
			members[i] = Member{Role: Other, Ground: ByName}
		}
	}
	return members
}

// MaxMembers is the limit of one conversation.
const MaxMembers = 500
