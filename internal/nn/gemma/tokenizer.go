package gemma

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/eliben/go-sentencepiece"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

const spaceMark = "▁"

// Hugging Face's tokenizer recognises these in a text, and SentencePiece's does not.
var controlToken = regexp.MustCompile(`<(pad|eos|bos|unk)>`)

// A Tokenizer is Gemma's SentencePiece model. It is safe for concurrent use.
type Tokenizer struct {
	processor *sentencepiece.Processor
	control   map[string]int32
	sha256    string
	ending    []transformer.Token // <eos>, unless the model turns it off
}

func loadTokenizer(ctx context.Context, repo *hub.Repo, vocabulary int) (t *Tokenizer, err error) {
	file, err := repo.File(ctx, "tokenizer.model")
	if errors.Is(err, hub.ErrNotFound) {
		err = fmt.Errorf("%w; copy it from google/embeddinggemma-300m, since Gemma's tokenizer.json is not read", err)
	}
	if err != nil {
		return nil, err
	}
	add := struct {
		Start bool `json:"add_bos_token"`
		End   bool `json:"add_eos_token"`
	}{true, true}
	if err := repo.OptionalJSON(ctx, "tokenizer_config.json", &add); err != nil {
		return nil, err
	}
	if !add.Start {
		return nil, fmt.Errorf("%s does not start texts with <bos>, as Gemma must; get a fresh copy of the model", repo.Name())
	}
	defer func() {
		if recover() != nil || err != nil { // the library panics on settings that Gemma's file always has
			t, err = nil, fmt.Errorf("%s is not this model's SentencePiece tokenizer; get a fresh copy of the model", file.Path)
		}
	}()
	processor, err := sentencepiece.NewProcessorFromPath(file.Path)
	if err != nil {
		return nil, err
	}
	info := processor.ModelInfo()
	if info.VocabularySize > vocabulary || min(info.PadID, info.EndOfSentenceID, info.BeginningOfSentenceID) < 0 {
		return nil, errors.ErrUnsupported
	}
	t = &Tokenizer{processor: processor, sha256: file.SHA256, control: map[string]int32{
		"<pad>": int32(info.PadID), "<eos>": int32(info.EndOfSentenceID), "<bos>": int32(info.BeginningOfSentenceID), "<unk>": int32(info.UnknownID),
	}}
	if add.End {
		t.ending = []transformer.Token{{ID: t.control["<eos>"]}}
	}
	return t, nil
}

// Encode returns <bos>, the text's tokens and <eos>, at most limit of them in all,
// and reports whether any of the text had to be left out.
func (t *Tokenizer) Encode(text string, limit int) (tokens []transformer.Token, cut bool) {
	tokens = append(tokens, transformer.Token{ID: t.control["<bos>"]})
	at := 0
	for _, found := range controlToken.FindAllStringIndex(text, limit) {
		tokens = t.appendPlain(tokens, text[:found[0]], at)
		at = found[1]
		tokens = append(tokens, transformer.Token{ID: t.control[text[found[0]:at]], Start: found[0], End: at})
	}
	tokens = t.appendPlain(tokens, text, at)
	room := limit - len(t.ending)
	return append(tokens[:min(room, len(tokens))], t.ending...), len(tokens) > room
}

// appendPlain adds the tokens of text[at:], working out the offsets that the library does not give.
func (t *Tokenizer) appendPlain(tokens []transformer.Token, text string, at int) []transformer.Token {
	if at == len(text) {
		return tokens
	}
	for _, token := range t.processor.Encode(text[at:]) {
		end := at + spelled(token.Text, text[at:])
		tokens = append(tokens, transformer.Token{ID: int32(token.ID), Start: at, End: end})
		at = end
	}
	return tokens
}

// spelled returns how many bytes at the start of text the piece stands for.
func spelled(piece, text string) (n int) {
	for ; piece != ""; n++ {
		switch {
		case n < len(text) && text[n] == piece[0]:
			piece = piece[1:]
		case n < len(text) && text[n] == ' ' && strings.HasPrefix(piece, spaceMark):
			piece = piece[len(spaceMark):]
		default: // a piece like <0xF0>, for one byte
			return min(1, len(text))
		}
	}
	return n
}
