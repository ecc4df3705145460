package records

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
)

// A walker finds the talk in JSON of any layout. Each value hands up the best telling of the talk that it holds.
type walker struct {
	opt     *input.Options
	keys    map[string]*key
	derived bool // some speaker was found outside their own record
	err     error
}

// A talk is the records that one value holds.
type talk struct {
	records []record
	name    string // its key, or what the object that holds it is called
	isList  bool   // it may be a conversation of its own
}

func count(records []record, such func(record) bool) (n int) {
	for i := range records {
		if such(records[i]) {
			n++
		}
	}
	return n
}

func (t talk) size() (bytes int) {
	for i := range t.records {
		bytes += len(t.records[i].text)
	}
	return bytes
}

func (t talk) isTimed() bool { return slices.ContainsFunc(t.records, record.timed) }

func (t talk) isNamed() bool {
	return slices.ContainsFunc(t.records, func(r record) bool { return r.speaker != "" || r.channel != t.records[0].channel })
}

func (t talk) isWords() bool {
	return count(t.records, func(r record) bool { return r.word && r.text != "" })*5 > count(t.records, func(r record) bool { return r.text != "" })*4
}

// letters is what two tellings of the same talk have in common.
func (t talk) letters() string {
	var all strings.Builder
	for _, r := range t.records {
		all.WriteString(r.text)
	}
	return table.Key(all.String())
}

// value takes the key of the list that n is, or is in.
func (w *walker) value(n node, list string, inList bool) talk {
	if n.kind == '{' {
		members, ranked := w.flatten(n)
		return w.object(members, list, inList, ranked)
	}
	if members := w.tuple(n); members != nil {
		return w.object(members, list, inList, false)
	}
	var all talk
	var parts []talk
	for i, kid := range n.kids {
		t := w.value(kid, list, true)
		for j := 0; list == "channels" && j < len(t.records); j++ {
			t.records[j].channel = cmp.Or(t.records[j].channel, strconv.Itoa(i))
		}
		if t.records == nil {
			continue
		}
		if t.isList && repeats(t, all) {
			all.records, parts = nil, nil
		}
		if t.isList = t.isList && !partLists[list]; t.isList || parts != nil {
			if parts == nil && all.records != nil {
				parts = []talk{{records: slices.Clip(all.records)}}
			}
			t.name = cmp.Or(valueOf(kid.kids, "id", "title", "name"), strconv.Itoa(i+1))
			parts = append(parts, t)
		}
		all.records = append(all.records, t.records...)
	}
	if all.isList = true; len(parts) > 1 && (!all.isWords() || restart(parts)) {
		all.records = asConversations(parts)
	}
	// Words give themselves away under any key.
	if n := len(all.records); n >= 20 && count(all.records, func(r record) bool { return r.timed() && len(r.text) < 16 && isOneWord(r.text) })*10 > n*9 {
		for i := range all.records {
			all.records[i].word = true
		}
	}
	return all
}

// repeats reports words that tell all the earlier talk again, now with their speakers, as a service's last result may.
func repeats(later, earlier talk) bool {
	if earlier.records == nil || len(later.records) < len(earlier.records) || !later.isWords() {
		return false
	}
	a, b := earlier.records[0], later.records[0]
	return a.speaker == "" && b.speaker != "" && a.channel == b.channel && (!a.timed() || a.start == b.start) && strings.HasPrefix(a.text, b.text)
}

// restart reports lists of words that each have a clock of their own, unlike the results of one recording.
func restart(parts []talk) bool {
	for i := 1; i < len(parts); i++ {
		before, first := parts[i-1].records, parts[i].records[0]
		if !first.timed() || first.channel != before[0].channel || first.start.Seconds >= before[len(before)-1].start.Seconds {
			return false
		}
	}
	return true
}

func asConversations(lists []talk) (records []record) {
	for _, t := range lists {
		for _, r := range t.records {
			if t.isList && len(lists) > 1 {
				r.group = strings.TrimSuffix(fmt.Sprintf("%.100s/%.200s", t.name, r.group), "/")
			}
			records = append(records, r)
		}
	}
	return records
}

func (w *walker) object(members []node, list string, inList, ranked bool) talk {
	var children []talk
	var columns []node
	fields := members[:0]
	for _, m := range members {
		if m.kids != nil {
			if m.items() != nil {
				columns = append(columns, m)
			} else if t := w.value(m, m.key.plain, false); t.records != nil && !(m.key.speaker && !t.isList) && !(m.key.text && !t.isList && t.records[0].speaker == "") {
				t.name = m.key.name
				children = append(children, t)
				continue
			}
			m.scalar, m.kids = cell(m), nil
		} else if (m.kind == 't' || m.kind == 'f') && interimMarks[m.key.plain+"="+m.scalar] && !strings.Contains(list, "speaker") {
			return talk{}
		}
		fields = append(fields, m)
	}
	own, isRecord := w.read(fields, list, ranked)
	hasSpeaker := slices.ContainsFunc(fields, func(f node) bool { return f.key.speaker && f.scalar != "" })
	inner, known := w.choose(children)
	size := inner.size()
	switch {
	case size == 0 && slices.ContainsFunc(columns, func(c node) bool { return c.key.text }) && slices.ContainsFunc(columns, isSpeakers):
		return talk{records: w.transpose(columns), isList: true}
	case !isRecord, size > 0 && own.text == "":
	case size > 0 && inner.isWords():
		if hasSpeaker || inList && slices.ContainsFunc(fields, isStart) || !inner.isTimed() && !inner.isNamed() {
			w.adopt(&own, inner.records)
			return talk{records: []record{own}}
		}
	case size == 0 || size*2 < len(own.text) && !known || !inner.isList || hasSpeaker && !known:
		return talk{records: []record{own}}
	}
	return talk{records: inherit(inner.records, own), isList: !hasSpeaker}
}

func isStart(f node) bool {
	return f.key.time.Job >= headers.Start && f.key.time.Job <= headers.LooseStart
}

func isSpeakers(column node) bool { return column.key.speakerRank >= 0 }

// transpose reads a table that is stored by columns, as pandas does unless told otherwise.
func (w *walker) transpose(columns []node) []record {
	records := make([]record, len(columns[slices.IndexFunc(columns, isSpeakers)].kids))
	for _, c := range columns {
		if len(c.kids) != len(records) && c.key.text {
			w.err = fmt.Errorf("it lists %d speakers and %d texts; give it one object for each turn", len(records), len(c.kids))
		}
		for i := 0; i < len(records) && len(c.kids) == len(records); i++ {
			records[i].fields = append(records[i].fields, node{key: c.key, scalar: c.kids[i].scalar})
		}
	}
	for i, r := range records {
		records[i], _ = w.read(r.fields, "", false)
	}
	return records
}

// choose takes one of an object's lists if they tell the same talk, and all if they are conversations.
// It is known that they tell the same if one has a name that tools use.
func (w *walker) choose(children []talk) (best talk, known bool) {
	rank := func(t talk) int { return slices.Index(turnLists, w.key(t.name).plain) }
	known = slices.ContainsFunc(children, func(t talk) bool { return rank(t) >= 0 || wordLists[w.key(t.name).plain] })
	said := slices.DeleteFunc(slices.Clone(children), func(t talk) bool { return t.size() == 0 })
	if len(said) == 0 || !slices.ContainsFunc(children, func(t talk) bool { return t.isList }) {
		return talk{records: asConversations(children), isList: len(children) > 1 || known}, known
	}
	for _, t := range children {
		if t.size() == 0 && t.isTimed() && t.isNamed() {
			w.joinSpeakers(said, t.records)
		}
	}
	largest := slices.MaxFunc(said, func(a, b talk) int { return cmp.Compare(a.size(), b.size()) }).size()
	merit := func(t talk) (merit int) {
		for _, has := range []bool{t.isNamed(), t.size()*2 >= largest, t.isTimed(), !t.isWords()} {
			if merit *= 2; has {
				merit++
			}
		}
		return merit
	}
	best = slices.MaxFunc(said, func(a, b talk) int { return cmp.Or(merit(a)-merit(b), rank(a)-rank(b)) })
	if known || len(said) == 1 {
		return best, known
	}
	letters := best.letters()
	said = slices.DeleteFunc(said, func(t talk) bool {
		if t.name == best.name || merit(t) == merit(best) {
			return false
		}
		return strings.HasPrefix(t.letters(), letters[:min(len(letters), 40)]) || best.isNamed() && !t.isNamed() && !t.isTimed()
	})
	return talk{records: asConversations(said), isList: true}, false
}

// joinSpeakers gives the records of lists that name nobody the speaker with whose stretch of time they share the most.
func (w *walker) joinSpeakers(lists []talk, spans []record) {
	slices.SortStableFunc(spans, byStart)
	for _, t := range lists {
		scale := unitsApart(t.records, spans)
		for i, nameless := 0, !slices.ContainsFunc(t.records, func(r record) bool { return r.speaker != "" }); nameless && i < len(t.records); i++ {
			r := &t.records[i]
			if !r.timed() {
				continue
			}
			start, end := scale*r.start.Seconds, scale*r.end.Seconds
			latest := max(sort.Search(len(spans), func(j int) bool { return spans[j].start.Seconds > start })-1, 0)
			most := 0.0
			r.speaker, w.derived = spans[latest].speaker, true
			for j := max(latest-4, 0); j < len(spans) && spans[j].start.Seconds < end; j++ { // earlier ones may overlap it
				if shared := min(end, spans[j].end.Seconds) - max(start, spans[j].start.Seconds); shared > 0 && shared >= most {
					r.speaker, most = spans[j].speaker, shared
				}
			}
		}
	}
}

// unitsApart is what turns the talk's times into the spans', which another tool may have counted in another unit.
// Ten times as long could be the recording of which the talk is an excerpt.
func unitsApart(talk, spans []record) float64 {
	last := func(records []record) (seconds float64) {
		for _, r := range records {
			seconds = max(seconds, r.start.Seconds, r.end.Seconds)
		}
		return seconds
	}
	ratio := math.Log10(last(spans) / last(talk))
	if power := math.Round(ratio); math.Abs(power) >= 2 && math.Abs(ratio-power) < 0.3 {
		return math.Pow(10, power)
	}
	return 1
}

func byStart(a, b record) int { return cmp.Compare(a.start.Seconds, b.start.Seconds) }
