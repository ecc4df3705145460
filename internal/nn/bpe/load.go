package bpe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

type tokenizerFile struct {
	Added []struct {
		transformer.Reserved
		SingleWord bool `json:"single_word"`
		TakesAfter bool `json:"rstrip"`
	} `json:"added_tokens"`
	Normalizer   any
	PreTokenizer struct {
		Type      string
		AddsSpace bool  `json:"add_prefix_space"`
		UsesRegex *bool `json:"use_regex"`
	} `json:"pre_tokenizer"`
	Model struct {
		Prefix       string `json:"continuing_subword_prefix"`
		Suffix       string `json:"end_of_word_suffix"`
		IgnoreMerges bool   `json:"ignore_merges"`
		Vocab        json.RawMessage
		Merges       []pair
	}
}

// A pair is "a b" in older files, and ["a", "b"] in newer ones.
type pair [2]string

func (p *pair) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*[2]string)(p))
	}
	p[0], p[1], _ = strings.Cut(joined, " ")
	return nil
}

// Load reads a model's tokenizer.json.
func Load(ctx context.Context, repo *hub.Repo) (*Tokenizer, error) {
	var file tokenizerFile
	if err := repo.JSON(ctx, "tokenizer.json", &file); err != nil {
		return nil, err
	}
	var settings struct { // where the two files disagree, transformers follows this one
		AddsSpace *bool `json:"add_prefix_space"`
	}
	if err := repo.OptionalJSON(ctx, "tokenizer_config.json", &settings); err != nil {
		return nil, err
	}
	t, err := file.tokenizer(*cmp.Or(settings.AddsSpace, &file.PreTokenizer.AddsSpace))
	if err != nil {
		return nil, fmt.Errorf("%s/tokenizer.json: %w; it must be laid out as that of FacebookAI/roberta-base is", repo.Name(), err)
	}
	return t, nil
}

func (f *tokenizerFile) tokenizer(addsSpace bool) (t *Tokenizer, err error) {
	var ids map[string]int32
	switch words := f.PreTokenizer; {
	case f.Normalizer != nil:
		return nil, errors.New("it normalises text")
	case words.Type != "ByteLevel" || words.UsesRegex != nil && !*words.UsesRegex:
		return nil, errors.New("it finds words in another way")
	case f.Model.Prefix != "" || f.Model.Suffix != "" || f.Model.IgnoreMerges || len(f.Model.Merges) == 0 || json.Unmarshal(f.Model.Vocab, &ids) != nil || ids == nil:
		return nil, errors.New("it splits words in another way")
	}
	t = &Tokenizer{addsSpace: addsSpace, merges: make(map[[2]int32]merge, len(f.Model.Merges))}
	idOf := func(piece string) int32 {
		id, known := ids[piece]
		if err == nil && (!known || id < 0) {
			err = fmt.Errorf("its vocabulary lacks %q", piece)
		}
		t.size = max(t.size, int(id)+1)
		return id
	}
	hash := sha256.New()
	for b, letter := range letters() {
		t.bytes[b] = idOf(string(letter))
	}
	for rank, p := range f.Model.Merges {
		parts, whole := [2]int32{idOf(p[0]), idOf(p[1])}, idOf(p[0]+p[1])
		t.merges[parts] = merge{int32(rank), whole}
		fmt.Fprintln(hash, parts, whole)
	}
	for _, token := range f.Added {
		if token.Content == "" || token.SingleWord || token.TakesAfter {
			return nil, fmt.Errorf("it has a rule of its own for the word %q", token.Content)
		}
		ids[token.Content] = token.ID
		idOf(token.Content)
		t.frame.Reserved = append(t.frame.Reserved, token.Reserved)
	}
	t.frame.Start, t.frame.End = idOf("<s>"), idOf("</s>")
	fmt.Fprintln(hash, t.bytes, t.addsSpace, t.frame.Start, t.frame.End, t.frame.Reserved)
	t.Identity = fmt.Sprintf("%x", hash.Sum(nil))
	return t, err
}

// letters are how the vocabulary spells each byte: a visible one of Latin-1 as itself, and the others from U+0100 on.
func letters() (all [256]rune) {
	spare := rune(256)
	for b := range rune(256) {
		if all[b] = b; b <= ' ' || b >= 0x7F && b <= 0xA0 || b == 0xAD {
			all[b], spare = spare, spare+1
		}
	}
	return all
}
