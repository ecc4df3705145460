package people

import (
	"regexp"

	"github.com/mechtrace/mechtrace/internal/words"
)

// labelWords are those in speakers' labels that identify nobody.
var labelWords = words.Set(`speaker speakers student students teacher teachers tutor instructor professor researcher interviewer
	interviewee participant facilitator moderator observer member partner guest host child children boy girl man woman male
	female class group team all both everyone someone other others several multiple unknown unidentified voice user assistant
	mr mrs ms miss mx dr prof sir jr sr ss sn ta the and of he him his she her hers they them iphone ipad phone laptop
	video blackboard whiteboard board narrator announcement visitor person pupil spk madam mister`)

// honorifics stand before a name.
var honorifics = words.Set(`mr mrs ms miss mx dr prof professor mister sra srta mme mlle herr frau`)

// everydayNames are names that are also common words. A model's vocabulary knows many more.
var everydayNames = words.Set(`will may mark bill grace hope joy faith rose lily daisy ivy dawn summer autumn april june august art
	max ray rob pat sue jack frank drew chase grant miles hunter cliff clay rich sky river rain star angel amber ruby crystal
	park brown white black green gray young long little small king hill wood stone field bell cook price day page west north
	sun son van de la le da di del von der al el bin`)

// smallWords open sentences all the time. One is a name only inside a sentence, with a capital, and if the roster says so.
var smallWords = words.Set(`a an the this that these those it its i im you your we our they their he she his her me my us them
	and but or so because if then now well yes no not okay ok okey alright right yeah yea yep yup nope nah oh hey hi hello bye wow oops whoops
	what why how who which when where is are was were be am do does did don can could would should shall have has had
	isn aren wasn doesn didn couldn wouldn shouldn haven let go to in on at as of for with by from here there just like look see wait
	please thanks thank sorry good great very one two three four five six seven eight nine ten all some any each every god`)

// murmur matches a sound that a transcriber spells by ear.
var murmur = regexp.MustCompile(`^([mh]+|u+[hm]+u*[hm]*|[aeo]+h+[am]*|e+r+m*|(ha)+h?|s+h+|o{2,}|aw+)$`)

// formula matches KOH and NaCl, and not DeShawn.
var formula = regexp.MustCompile(`^([A-Z][a-z]?){2,4}$`)

// famous are the people of school science and mathematics, who are left alone unless someone in the study has their name.
var famous = words.Set(`newton newtons einstein darwin galileo kepler copernicus archimedes aristotle pythagoras euclid euler gauss pascal pascals
	fibonacci fermat descartes venn thales eratosthenes sierpinski cuisenaire ohm ohms volta ampere coulomb faraday tesla edison joule joules
	watt watts hertz kelvin celsius fahrenheit boyle hooke bernoulli avogadro mendel mendeleev bohr curie pasteur bunsen petri
	punnett doppler hubble richter krebs golgi lamarck wegener coriolis planck erlenmeyer benedict`)

// namedAfter follows the name of a discoverer: "Newton's second law".
var namedAfter = regexp.MustCompile(`(?i)^(['’]s?)? ((first|second|third|last|1st|2nd|3rd) )?(laws?|theorem|principle|constant|effect)\b`)

// namedAfterFamous follows a famous name, but may follow a child's too: "Pascal's triangle".
var namedAfterFamous = regexp.MustCompile(`(?i)^(['’]s?)? (triangle|diagram|burner|dish|square|scale|cycle|sequence|rods?|cradle)\b`)

// objects follow a verb that opens a sentence, as in "Mark the spot", and subjects follow "Will" and "May".
var (
	objects  = words.Set(`it the this that these those a an your my our his her their them me us each every all both off down up out`)
	subjects = words.Set(`i you we they he she there anyone anybody someone somebody everyone everybody`)
	// askers open a question that is put to someone: "Will what do you think?"
	askers = words.Set(`what why how where which who can could do did does is are was would has have said says`)
)

var (
	months      = words.Set(`april may june august`)
	beforeMonth = words.Set(`in since until last next early late`)
)

// Headers of attributes, as table.Key gives them.
var (
	holdsName = regexp.MustCompile(`^(student|pupil|child|teacher|tutor|instructor|interviewer|interviewee|participant|parent|observer|researcher|transcriber|author|first|last|sur|full|given|family|nick)(s|names?)?$|^names?$`)
	holdsID   = regexp.MustCompile(`^(student|pupil|child|learner|participant|subject|user|person|roll|matriculation)(ids?|no|nr|num|number|code)$|^(sid|ssn|dob|username|login)$|email|phone$|phoneno|phonenumber|birth|address`)
	holdsTime = regexp.MustCompile(`date|time|day|year|duration|start|end`)
)
