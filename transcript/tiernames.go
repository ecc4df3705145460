package transcript

// splitByNames gives each annotation of a lone tier the speaker that it begins with, if the tier is written as "Name: text".
func (b *builder) splitByNames(t *tier) {
	names := b.newCensus()
	for _, a := range t.annotations {
		name, _ := cutName(a.text)
		names.count(name, false)
	}
	if names.likely*2 <= len(t.annotations) || len(names.byKey) < 2 {
		return
	}
	speaker := unknownSpeaker
	for _, a := range t.annotations {
		name, text := cutName(a.text)
		if isName, _ := names.judge(name, true); isName {
			speaker, a.text = name, text
		}
		a.root().speaker = speaker
	}
}
