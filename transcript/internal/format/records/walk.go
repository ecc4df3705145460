package records

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

const (
	maxJSONDepth = 64
	maxJSONKeys  = 256 // that are kept of one object, and of all records together
)

var (
	errJSONDepth = fmt.Errorf("its JSON is nested past the limit of %d levels; export it again", maxJSONDepth)

	// turnLists are the keys under which tools keep the turns, the surest first.
	turnLists = strings.Fields("utterances segments turns messages transcript transcription dialogue conversation chunks sentences phrases results rows data")
	// wordLists repeat the turns' text in pieces.
	wordLists = wording.Set("words wordsegments tokens chars")
)

// A node is what one JSON value holds.
type node struct {
	scalar  string
	items   []string // the scalars of an array, or of an object whose keys count rows
	fields  []field  // if it is an object
	records []record
	isList  bool // the records are a list of turns, which may be a conversation of its own
	key     string
}

// A jsonWalker finds the records in JSON of any layout: it takes each object with a text or a speaker for a row,
// unless that object holds a list of turns itself.
type jsonWalker struct {
	*json.Decoder
	opt  *input.Options
	keys map[string]keyInfo
}

type keyInfo struct {
	name, plain          string // name is shared by all the fields with this key
	speaker, text, group bool
}

func (w *jsonWalker) info(key string) keyInfo {
	info, ok := w.keys[key]
	if !ok {
		given := func(name string) bool { return len(table.Find([]string{key}, name)) > 0 }
		rank := headers.Speaker.Rank(key)
		info = keyInfo{name: key, plain: table.Key(key)}
		info.speaker = rank == 0 || given(w.opt.SpeakerColumn)
		info.group = headers.Conversation.Has(key) || given(w.opt.ConversationColumn)
		info.text = headers.Text.Rank(key) == 0 || given(w.opt.TextColumn)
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
	var lists []node
	votes := map[string]int{}
	for ; w.More(); length++ {
		n, err := w.value(depth)
		if err != nil {
			return all, length, err
		}
		if n.fields == nil && n.records == nil {
			all.items = append(all.items, n.scalar)
		}
		if speaker := valueOf(n.fields, "speaker"); speaker != "" && len(votes) < roles.MaxMembers {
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
	all.records = append(all.records, joinLists(lists)...)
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
	var children, columns []node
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
		if child.key = info.name; child.items != nil && len(columns) < maxJSONKeys {
			columns = append(columns, child)
		} else if headers.IsPosition(key) && child.records == nil {
			n.items = append(n.items, child.scalar)
		}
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
			n.fields, isRecord = appendFields(n.fields, info, child), isRecord || info.speaker || info.text
		}
	}
	hasSpeaker := find(n.fields, func(key string) bool { return w.info(key).speaker }) != ""
	speakers := slices.IndexFunc(columns, func(c node) bool { return headers.Speaker.Has(c.key) || w.info(c.key).speaker })
	switch {
	case turns != nil:
		n.records, n.isList = w.inherit(turns.records, n.fields), !hasSpeaker
	case speakers >= 0 && slices.ContainsFunc(columns, func(c node) bool { return w.info(c.key).text }):
		n.records, err = w.transpose(columns, len(columns[speakers].items))
		n.isList = true
	case isRecord && (hasSpeaker || !slices.ContainsFunc(children, func(c node) bool { return c.isList })):
		if !hasSpeaker && wordsSpeaker != "" {
			n.fields = append(n.fields, field{"speaker", wordsSpeaker})
		}
		n.records = []record{{fields: n.fields}}
	case children != nil:
		n.records, n.isList = w.inherit(joinLists(children), n.fields), true
	}
	return n, err
}
