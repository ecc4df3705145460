package serve

import (
	"strings"
	"testing"
)

const namedLesson = `speaker,start,text,Student Tag
Ms. Okafor,1:00,Why is the can cold?,
Rosalind,2:00,The gas expands,4 - Making a Claim
Jon,3:00,Roz is right,1 - None
John,4:00,because it pushes the air away,5 - Providing Evidence
Rosalind,5:00,Jon means that it does work,4 - Making a Claim
`

func TestTheFirstReleasesExportIsAskedAbout(t *testing.T) {
	b := openChromium(t)
	p := startServe(t, t.TempDir(), "--codebook", writeFile(t, "book.json", `{"classes": [{"name": "No", "codes": [""]}, {"name": "Yes"}]}`))
	b.open(p.url)
	b.see(".dropzone", "Drop")
	b.upload(writeFile(t, "labels.csv", "conversation,speaker,start,text,label\nice,Ana,,it melts,\nice,Ben,,as it is warm,Yes\n"))
	b.see(".upload .problem", "export of the first release")
	b.click(".remedies .primary")
	b.see(".upload summary", "1 label")
	p.expectLabels(t, "2  Yes")
}

func TestAConversationIsCorrectedInTheBrowser(t *testing.T) {
	b := openChromium(t)
	p, path := startServe(t, t.TempDir()), writeFile(t, "Rosalind.csv", namedLesson)
	b.open(p.url)
	b.see(".dropzone", "Drop")
	b.upload(path)
	b.see(".upload", "Ms. Okafor (teacher)")
	b.click(".upload details details summary")
	b.fill("[name=label_column]", "Student Tag")
	b.click(".choices button")
	b.see(".upload .problem", "seems to follow another codebook")
	p.expectLabels(t, "")
	b.click(".remedies .draft")
	b.click(".class-row:last-child [type=checkbox]")
	b.click("#save-codebook")
	b.see(".upload summary", "4 new labels")

	b.click(".upload a.button")
	b.see(".about", "Teacher: Ms. Okafor (by name)")
	b.see("#turn-4", "Label: Providing Evidence")
	b.click("#change")
	b.fill(`[aria-label="New name for Jon"]`, "John")
	b.fill(`[aria-label="Role of Ms. Okafor"]`, "student")
	b.click("#speakers .primary")
	b.see(".preview", "4 turns · 3 speakers")
	b.fill("#reading [name=time_format]", "hh:mm")
	b.click("#reading .choices button")
	b.see("#reading .outcome", "Saved")
	b.fill("#about .pair input", "week")
	b.fill("#about .pair .stack input", "2")
	b.see("#about .save-state", "Saved")
	b.click("#speakers .separate")
	b.see(".preview", "5 turns · 4 speakers")
	p.expectLabels(t, "2  Making a Claim, 3  None, 4  Providing Evidence, 5  Making a Claim")
	b.click("a.back")
	b.see(".about", "Nobody was taken for a teacher · week: 2")
	b.see("#turn-5", "5:00:00")

	b.click("a.back")
	b.see(".ranking", "Rosalind")
	b.upload(writeFile(t, "mended.csv", strings.Replace(namedLesson, "does work", "does some work", 1)))
	b.see(".upload .problem", "nearly the same as")
	b.click(".remedies .update")
	b.see(".upload td", "does some work")
	p.expectLabels(t, "2  Making a Claim, 3  None, 4  Providing Evidence, 5  Making a Claim")

	b.upload(writeFile(t, "odd.csv", "speaker,text,label\nAna,it melts,maybe\n"))
	b.upload(writeFile(t, "other.csv", "speaker,first,second\nAna,it goes up and up,and it comes down again\n"))
	b.see(".upload .problem", "the option “Text column”")
	b.until(`!document.querySelector(".uploads").textContent.includes("--")`)
}
