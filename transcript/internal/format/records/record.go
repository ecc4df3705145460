package records

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// All that is known of any tool is the names of its keys.
var (
	turnLists    = strings.Fields("data rows results recognizedphrases phrases sentences chunks conversation dialogue transcription transcript messages turns segments utterances") // the surest last
	wordLists    = wording.Set("words displaywords wordsegments elements tokens timestamps")
	partLists    = wording.Set("channels paragraphs")          // their elements are not conversations
	rankedLists  = wording.Set("alternatives nbest instances") // their first element speaks for the object
	wordKeys     = strings.Fields("punctuatedword word")
	channelKeys  = strings.Fields("channel channeltag channellabel channelindex")
	interimMarks = wording.Set("isfinal=false final=false ispartial=true")
)

// A key is what the name of an object's member says of its value.
type key struct {
	name, plain           string
	speakerRank, textRank int  // see headers.Usual.Rank
	speaker, text, group  bool // it can mean nothing else
	time                  headers.Time
}

func (w *walker) key(name string) *key {
	k := w.keys[name]
	if k == nil {
		given := func(option string) bool { return len(table.Find([]string{name}, option)) > 0 }
		k = &key{name: name, plain: table.Key(name), speakerRank: headers.Speaker.Rank(name), textRank: headers.Text.Rank(name), time: headers.TimeOf(name)}
		if given(w.opt.SpeakerColumn) || k.plain == "speakername" {
			k.speakerRank = 0
		}
		if given(w.opt.TextColumn) {
			k.textRank = 0
		}
		k.speaker = k.speakerRank == 0 || k.speakerRank > 0 && strings.HasPrefix(k.plain, "sp") && k.plain != "speakers"
		k.text, k.group = k.textRank == 0, headers.Conversation.Has(name) || given(w.opt.ConversationColumn)
		w.keys[name] = k
	}
	return k
}

// A record is an object that holds a row, a word, or a stretch of time in which someone speaks.
type record struct {
	fields                 []node
	text, speaker, channel string
	start, end             clock.Time
	group                  string // names its conversation, if the file has several
	word, spaced           bool   // spaced: a space was written before it
}

func (r record) timed() bool { return r.start.Kind != clock.None }

// flatten gives an object's members, with those of the objects in it that only spell out its text or its times.
func (w *walker) flatten(n node) (members []node, ranked bool) {
	if !slices.ContainsFunc(n.kids, func(kid node) bool { return kid.kids != nil }) {
		return n.kids, false
	}
	for _, kid := range n.kids {
		isSpan := kid.key.time.Job == headers.Moment || kid.key.plain == "offsets" || kid.key.plain == "timestamps"
		seconds, isSeconds := kid.seconds()
		switch items := kid.items(); {
		case rankedLists[kid.key.plain] && len(kid.kids) > 0 && kid.kind == '[' && kid.kids[0].kind == '{':
			more, _ := w.flatten(kid.kids[0])
			members, ranked = append(members, more...), true
		case isSeconds && kid.key.time.Job != headers.NoTime:
			members = append(members, node{key: kid.key, scalar: seconds})
		case isSpan && len(items) == 2 && kid.kind == '[':
			members = append(members, node{key: w.key("start"), scalar: items[0]}, node{key: w.key("end"), scalar: items[1]})
		case isSpan && kid.kind == '{' && items == nil:
			more, _ := w.flatten(kid)
			members = append(members, more...)
		default:
			members = append(members, kid)
		}
	}
	return members, ranked
}

// tuple names the parts of ["where", 1.25, 1.75] or [1.25, 1.75, "A"], whose list says what the name is of.
func (w *walker) tuple(n node) (members []node) {
	names := map[string][]string{`"00`: {"name", "start", "end"}, `00"`: {"start", "end", "name"}}
	if len(n.kids) == 3 {
		for i, name := range names[string([]byte{byte(n.kids[0].kind), byte(n.kids[1].kind), byte(n.kids[2].kind)})] {
			members = append(members, node{key: w.key(name), scalar: n.kids[i].scalar})
		}
	}
	return members
}

// cell is a nested value as a table would hold it.
func cell(n node) string {
	switch items := n.items(); {
	case n.key.text && items != nil:
		return strings.Join(items, " ")
	case n.key.plain == "channelindex" && items != nil: // and how many there are
		return items[0]
	case (n.key.time.Job == headers.Start || n.key.time.Job == headers.End) && len(n.kids) > 0: // {"relative": 1.5, "absolute": ...}
		return n.kids[0].scalar
	case items != nil: // such as several codes
		return strings.Join(items[:min(len(items), coding.MaxClasses)], ";")
	}
	return valueOf(n.kids, "name", "label", "id", "text")
}

// read makes a record of an object's fields, and reports whether it is one. list is the key of the list that it is in.
func (w *walker) read(fields []node, list string, ranked bool) (r record, ok bool) {
	r.fields, r.channel = fields, valueOf(fields, channelKeys...)
	var speaker, text *key
	var times [headers.Duration + 1]clock.Time
	for _, f := range fields {
		ok = ok || f.key.speaker || f.key.text
		if f.scalar == "" {
			continue
		}
		if job := f.key.time.Job; job != headers.NoTime && times[job].Kind == clock.None {
			if times[job], _, _ = clock.Parse(f.scalar, f.key.time.Format(w.opt.TimeFormat)); times[job].Kind != clock.None {
				continue
			}
		}
		if f.key.speakerRank >= 0 && (speaker == nil || f.key.speakerRank < speaker.speakerRank || f.key.plain == "speakername") {
			speaker, r.speaker = f.key, f.scalar
		}
		if f.key.textRank >= 0 && (text == nil || f.key.textRank < text.textRank) {
			text, r.text = f.key, f.scalar
		}
	}
	r.start, r.end = cmp.Or(times[headers.Start], times[headers.Moment], times[headers.LooseStart]), cmp.Or(times[headers.End], times[headers.LooseEnd])
	r.end = cmp.Or(r.end, r.start.After(times[headers.Duration]))
	word := valueOf(fields, wordKeys...)
	switch name := valueOf(fields, "name", "label"); {
	case word == "" && r.text == "" && wordLists[list]:
		if word = name; r.speaker == name {
			r.speaker = ""
		}
	case strings.Contains(list, "speaker") || strings.Contains(list, "diari"):
		r.speaker = cmp.Or(r.speaker, name)
		ok = ok || r.timed()
	}
	r.text, r.spaced = table.Trim(cmp.Or(word, r.text)), strings.HasPrefix(cmp.Or(word, r.text), " ")
	r.word = (word != "" || wordLists[list] || ranked) && isOneWord(r.text)
	return r, ok || r.word && r.text != "" || r.timed() && r.text != ""
}

func isOneWord(text string) bool { return len(text) < 40 && !strings.Contains(text, " ") }

// adopt gives a segment the times of its words, and the speaker of most of them, where it has none of its own.
func (w *walker) adopt(r *record, words []record) {
	if r.speaker == "" {
		votes := map[string]int{}
		for _, word := range words {
			if votes[word.speaker]++; word.speaker != "" && (r.speaker == "" || votes[word.speaker] > votes[r.speaker]) {
				r.speaker, w.derived = word.speaker, true
			}
		}
	}
	if start, end := span(words); !r.timed() && start.Kind != clock.None {
		r.start, r.end = start, end
		r.fields = append(r.fields, node{key: w.key("start"), scalar: timeCell(start)}, node{key: w.key("end"), scalar: timeCell(end)})
	}
}

func span(words []record) (start, end clock.Time) {
	for _, word := range words {
		start, end = cmp.Or(start, word.start), cmp.Or(word.end, end)
	}
	return start, end
}

func timeCell(t clock.Time) string {
	switch number := strconv.FormatFloat(t.Seconds, 'f', -1, 64); t.Kind {
	case clock.None:
		return ""
	case clock.Exact:
		return number + "s"
	default:
		return number
	}
}

// inherit hands an object's speaker, channel, conversation and frame rate down to the records in it. A "full_transcript" names no conversation.
func inherit(records []record, outer record) []record {
	shared := slices.DeleteFunc(slices.Clone(outer.fields), func(f node) bool {
		return f.scalar == "" || f.key.text || f.key.textRank == 1 || !f.key.speaker && !f.key.group && f.key.time.Job != headers.Rate
	})
	for i := range records {
		r := &records[i]
		for _, f := range shared[:min(len(shared), 4)] {
			if valueOf(r.fields, f.key.plain) == "" {
				if r.fields = append(slices.Clip(r.fields), f); f.key.speaker {
					r.speaker = cmp.Or(r.speaker, outer.speaker)
				}
			}
		}
		r.channel = cmp.Or(r.channel, outer.channel)
	}
	return records
}
