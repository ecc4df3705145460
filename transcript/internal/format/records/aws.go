package records

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/transcript/internal/clock"
)

type awsItem struct {
	Start        jsonScalar `json:"start_time"`
	End          jsonScalar `json:"end_time"`
	Speaker      string     `json:"speaker_label"`
	Alternatives []struct{ Content string }
}

// awsWords reads AWS Transcribe. Newer files have the speaker on each item; older ones only list each speaker's
// stretches of time. Speakers may also be told apart by their channels.
func awsWords(decode func(any) error) ([]spokenWord, error) {
	var file struct {
		Results struct {
			Items    []awsItem
			Speakers struct{ Segments []awsItem } `json:"speaker_labels"`
			Channels struct {
				Channels []struct {
					Label string `json:"channel_label"`
					Items []awsItem
				}
			} `json:"channel_labels"`
		}
	}
	err := decode(&file)
	segments := file.Results.Speakers.Segments
	byStart := func(a, b awsItem) int {
		return cmp.Compare(a.Start.stamp(clock.InSeconds).Seconds, b.Start.stamp(clock.InSeconds).Seconds)
	}
	slices.SortStableFunc(segments, byStart)
	words := func(items []awsItem, channel string) (words []spokenWord) {
		for _, item := range items {
			if len(item.Alternatives) == 0 {
				continue
			}
			if item.Speaker == "" && item.Start != "" && len(segments) > 0 {
				i, same := slices.BinarySearchFunc(segments, item, byStart)
				if !same {
					i = max(i-1, 0)
				}
				item.Speaker = segments[i].Speaker
			}
			words = append(words, spokenWord{item.Alternatives[0].Content, cmp.Or(item.Speaker, channel), item.Start, item.End})
		}
		return words
	}
	if len(segments) > 0 || len(file.Results.Channels.Channels) == 0 {
		return words(file.Results.Items, ""), err
	}
	var channels [][]spokenWord
	for _, channel := range file.Results.Channels.Channels {
		channels = append(channels, words(channel.Items, channel.Label))
	}
	return inTimeOrder(channels), err
}
