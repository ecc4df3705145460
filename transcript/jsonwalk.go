package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/table"
)

const (
	maxJSONDepth = 64
	maxJSONKeys  = 256 // that are kept of one object, and of all records together
)

var (
	errJSONDepth = fmt.Errorf("its JSON is nested past the limit of %d levels; export it again", maxJSONDepth)

	// turnLists are the keys under which tools keep the turns, the surest first.
	turnLists = strings.Fields("utterances segments turns messages transcript transcription dialogue conversation chunks sentences results rows data")
	// wordLists repeat the turns' text in pieces.
	wordLists = wordSet("words wordsegments tokens chars")
)

// A record is an object that holds one row.
type record struct {
	fields []field
	group  string // names its conversation, if the file has several lists of turns
}

type field struct{ key, value string }

func find(fields []field, such func(key string) bool) string {
	for _, f := range fields {
		if f.value != "" && such(f.key) {
			return f.value
		}
	}
	return ""
}

func valueOf(fields []field, keys ...string) (value string) {
	for _, want := range keys {
		value = cmp.Or(value, find(fields, func(key string) bool { return key == want }))
	}
	return value
}

// A node is what one JSON value holds.
type node struct {
	scalar  string  // its value, or its scalars joined if it is an array of them
	fields  []field // if it is an object
	records []record
	isList  bool // the records are a list of turns, which may be a conversation of its own
	key     string
}

// A jsonWalker finds the records in JSON of any layout: it takes each object with a text or a speaker for a row,
// unless that object holds a list of turns itself.
type jsonWalker struct {
	*json.Decoder
	opt  *Options
	keys map[string]keyInfo
}

type keyInfo struct {
	name, plain    string // name is shared by all the fields with this key
	makesRecord    bool
	speaker, group bool
}

func (w *jsonWalker) info(key string) keyInfo {
	info, ok := w.keys[key]
	if !ok {
		given := func(name string) bool { return len(table.Find([]string{key}, name)) > 0 }
		rank := speakerRole.rank(key)
		info = keyInfo{name: key, plain: table.Key(key)}
		info.speaker = rank == 0 || given(w.opt.SpeakerColumn)
		info.group = conversationRole.rank(key) != absent || given(w.opt.ConversationColumn)
		info.makesRecord = info.speaker || textRole.rank(key) == 0 || given(w.opt.TextColumn)
		if len(w.keys) < 16*maxJSONKeys {
			w.keys[key] = info
		}
	}
	return info
}

func (w *jsonWalker) value(depth int) (n node, err error) {
	token, err := w.Token()
	switch token := token.(type) {
	case string:
		n.scalar = token
	case json.Number:
		n.scalar = token.String()
	case bool:
		n.scalar = strconv.FormatBool(token)
	case json.Delim:
		if depth == maxJSONDepth {
			return n, errJSONDepth
		}
		if token == '[' {
			n, _, err = w.list(depth + 1)
		} else {
			n, err = w.object(depth + 1)
		}
		if err == nil {
			_, err = w.Token()
		}
	}
	return n, err
}

// list reads an array's elements, or at depth 0 the file's values.
func (w *jsonWalker) list(depth int) (all node, length int, err error) {
	var scalars []string
	var lists []node
	votes := map[string]int{}
	for ; w.More(); length++ {
		n, err := w.value(depth)
		if err != nil {
			return all, length, err
		}
		if n.scalar != "" && len(scalars) < maxClasses {
			scalars = append(scalars, n.scalar)
		}
		if speaker := valueOf(n.fields, "speaker"); speaker != "" && len(votes) < maxMembers {
			if votes[speaker]++; all.fields == nil || votes[speaker] > votes[all.fields[0].value] {
				all.fields = []field{{"speaker", speaker}}
			}
		}
		if all.isList = all.isList || n.isList || n.records != nil; n.isList && n.records != nil {
			n.key, n.fields = cmp.Or(valueOf(n.fields, "id", "title", "name"), strconv.Itoa(len(lists)+1)), nil
			lists = append(lists, n)
		} else {
			all.records = append(all.records, n.records...)
		}
	}
	all.scalar, all.records = strings.Join(scalars, ";"), append(all.records, joinLists(lists)...)
	return all, length, nil
}

// joinLists keeps several lists of turns apart as conversations.
func joinLists(lists []node) (records []record) {
	if len(lists) == 1 {
		return lists[0].records
	}
	for _, n := range lists {
		for _, r := range n.records {
			if n.isList {
				r.group = strings.TrimSuffix(fmt.Sprintf("%.100s/%.200s", n.key, r.group), "/")
			}
			records = append(records, r)
		}
	}
	return records
}

func (w *jsonWalker) object(depth int) (n node, err error) {
	var children []node
	var turns *node
	isRecord, wordsSpeaker := false, ""
	for w.More() {
		token, err := w.Token()
		if err != nil {
			return n, err
		}
		key, _ := token.(string)
		info := w.info(key)
		child, err := w.value(depth)
		if err != nil {
			return n, err
		}
		child.key = info.name
		switch rank := slices.Index(turnLists, info.plain); {
		case wordLists[info.plain] && child.scalar == "":
			wordsSpeaker = cmp.Or(wordsSpeaker, valueOf(child.fields, "speaker"))
		case rank >= 0 && (child.records != nil || info.plain == "segments" && child.scalar == ""):
			if turns == nil || turns.records == nil || rank < slices.Index(turnLists, w.info(turns.key).plain) && child.records != nil {
				turns = new(child)
			}
		case child.records != nil && !info.speaker:
			children = append(children, child)
		case len(n.fields) < maxJSONKeys:
			n.fields, isRecord = appendFields(n.fields, info, child), isRecord || info.makesRecord
		}
	}
	hasSpeaker := find(n.fields, func(key string) bool { return w.info(key).speaker }) != ""
	switch {
	case turns != nil:
		n.records, n.isList = w.inherit(turns.records, n.fields), !hasSpeaker
	case isRecord && (hasSpeaker || !slices.ContainsFunc(children, func(c node) bool { return c.isList })):
		if !hasSpeaker && wordsSpeaker != "" {
			n.fields = append(n.fields, field{"speaker", wordsSpeaker})
		}
		n.records = []record{{fields: n.fields}}
	case children != nil:
		n.records, n.isList = w.inherit(joinLists(children), n.fields), true
	}
	return n, nil
}

// appendFields flattens the few nested values that tools put in a row.
func appendFields(fields []field, key keyInfo, n node) []field {
	switch {
	case key.plain == "offsets": // whisper.cpp
		return append(fields, field{"start_ms", valueOf(n.fields, "from")}, field{"end_ms", valueOf(n.fields, "to")})
	case key.plain == "timestamp": // Whisper in Transformers: [start, end]
		n.scalar = strings.Replace(n.scalar, ";", " - ", 1)
	case n.scalar == "":
		n.scalar = valueOf(n.fields, "name", "label", "id")
	}
	return append(fields, field{key.name, n.scalar})
}

// inherit hands an object's speaker and conversation down to the records in it.
func (w *jsonWalker) inherit(records []record, outer []field) []record {
	inMilliseconds := valueOf(outer, "audio_url", "audio_duration") != "" // AssemblyAI
	outer = slices.DeleteFunc(slices.Clone(outer), func(f field) bool { return f.value == "" || !w.info(f.key).speaker && !w.info(f.key).group })
	outer = outer[:min(len(outer), 4)]
	for i := range records {
		r := &records[i]
		for j, f := range r.fields {
			if inMilliseconds && (f.key == "start" || f.key == "end") {
				r.fields[j].key += "_ms"
			}
		}
		for _, f := range outer {
			if valueOf(r.fields, f.key) == "" {
				r.fields = append(r.fields, f)
			}
		}
	}
	return records
}
