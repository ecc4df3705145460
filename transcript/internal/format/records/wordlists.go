package records

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// A listedWord has the keys of the services that write an object for each word, with its speaker in it.
type listedWord struct {
	Word, Text, Value                 jsonScalar
	Punctuated                        string `json:"punctuated_word"`
	Speaker, SpeakerTag, SpeakerLabel jsonScalar
	SpeakerID                         jsonScalar `json:"speaker_id"`
	Tag                               jsonScalar `json:"speaker_tag"`
	Label                             jsonScalar `json:"speaker_label"`
	Start, StartTime, StartOffset, TS jsonScalar
	End, EndTime, EndOffset           jsonScalar
	From                              jsonScalar `json:"start_time"`
	To                                jsonScalar `json:"end_time"`
	EndTS                             jsonScalar `json:"end_ts"`
	Alternatives                      []struct{ Content, Speaker jsonScalar }
}

// wordsOf leaves out the spaces that some services list among the words.
func wordsOf(listed []listedWord, speaker string) (words []spokenWord) {
	for _, w := range listed {
		if len(w.Alternatives) > 0 {
			w.Word, w.Speaker = w.Alternatives[0].Content, w.Alternatives[0].Speaker
		}
		if text := table.Trim(cmp.Or(w.Punctuated, string(cmp.Or(w.Word, w.Text, w.Value)))); text != "" {
			words = append(words, spokenWord{text, strings.TrimSpace(speaker + " " + string(cmp.Or(w.Speaker, w.SpeakerID, w.SpeakerLabel, w.Label, w.SpeakerTag, w.Tag))),
				cmp.Or(w.Start, w.StartTime, w.StartOffset, w.From, w.TS), cmp.Or(w.End, w.EndTime, w.EndOffset, w.To, w.EndTS)})
		}
	}
	return words
}

type alternatives struct {
	Alternatives []struct{ Words []listedWord }
	ChannelTag   jsonScalar
	Channel      jsonScalar `json:"channel_tag"`
}

func (a alternatives) best(speaker string) []spokenWord {
	if len(a.Alternatives) == 0 {
		return nil
	}
	return wordsOf(a.Alternatives[0].Words, speaker)
}

func deepgramWords(decode func(any) error) ([]spokenWord, error) {
	var file struct {
		Results struct {
			Channels   []alternatives
			Utterances []struct{ Speaker jsonScalar }
		}
	}
	err, results := decode(&file), &file.Results
	switch {
	case len(results.Channels) == 0:
		return nil, err
	case len(results.Channels) == 1 && len(results.Utterances) > 0 && results.Utterances[0].Speaker != "":
		return nil, err // these are rows already
	case len(results.Channels) == 1:
		return results.Channels[0].best(""), err
	}
	var channels [][]spokenWord
	for i, channel := range results.Channels {
		channels = append(channels, channel.best(fmt.Sprint("channel ", i))) // each numbers its speakers from 0
	}
	return inTimeOrder(channels), err
}

// deepgramStreamWords reads the messages of a live session, one after another or in a list. Interim results are repeated by the final one.
func deepgramStreamWords(decode func(any) error) ([]spokenWord, error) {
	type message struct {
		IsFinal bool            `json:"is_final"`
		Index   []int           `json:"channel_index"` // the channel, and how many there are
		Channel json.RawMessage // not an object in other kinds of message
	}
	var messages []message
	for {
		var value json.RawMessage
		if err := decode(&value); err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if value[0] != '[' {
			value = slices.Concat([]byte("["), value, []byte("]"))
		}
		var more []message
		if err := json.Unmarshal(value, &more); err != nil {
			return nil, err
		}
		messages = append(messages, more...)
	}
	var results [][]spokenWord
	apart := false
	for _, m := range messages {
		var channel alternatives
		if !m.IsFinal {
			continue
		} else if err := json.Unmarshal(m.Channel, &channel); err != nil {
			return nil, err
		}
		speaker := ""
		if len(m.Index) == 2 && m.Index[1] > 1 {
			speaker, apart = fmt.Sprint("channel ", m.Index[0]), true
		}
		results = append(results, channel.best(speaker))
	}
	if apart {
		return inTimeOrder(results), nil
	}
	return slices.Concat(results...), nil
}

// googleWords minds that the older API repeats every word, now with its speaker, in the last result.
func googleWords(decode func(any) error) (words []spokenWord, err error) {
	var file struct{ Results []alternatives }
	err = decode(&file)
	var channels [][]spokenWord
	tags := map[jsonScalar]bool{}
	for _, result := range file.Results {
		tag := cmp.Or(result.ChannelTag, result.Channel)
		if said := result.best("channel " + string(tag)); tag != "" && said != nil {
			channels, tags[tag] = append(channels, said), true
		}
	}
	if len(tags) > 1 {
		return inTimeOrder(channels), err
	}
	for _, result := range file.Results {
		more := result.best("")
		if len(words) > 0 && len(more) >= len(words) && more[0].start == words[0].start && more[0].text == words[0].text {
			words = nil
		}
		words = append(words, more...)
	}
	return words, err
}

func speechmaticsWords(decode func(any) error) ([]spokenWord, error) {
	var file struct{ Results []listedWord }
	err := decode(&file)
	return wordsOf(file.Results, ""), err
}

func revWords(decode func(any) error) (words []spokenWord, err error) {
	var file struct {
		Monologues []struct {
			Speaker  jsonScalar
			Name     jsonScalar `json:"speaker_name"`
			Elements []listedWord
		}
	}
	err = decode(&file)
	for _, m := range file.Monologues {
		words = append(words, wordsOf(m.Elements, string(cmp.Or(m.Name, m.Speaker)))...)
	}
	return words, err
}

// listedWords reads ElevenLabs, and AssemblyAI without its utterances.
func listedWords(decode func(any) error) ([]spokenWord, error) {
	var file struct {
		Words                []listedWord
		Utterances, Segments []struct{ Speaker jsonScalar }
	}
	err := decode(&file)
	words := wordsOf(file.Words, "")
	if len(file.Utterances) > 0 || len(file.Segments) > 0 && file.Segments[0].Speaker != "" || !slices.ContainsFunc(words, func(w spokenWord) bool { return w.speaker != "" }) {
		return nil, err
	}
	return words, err
}
