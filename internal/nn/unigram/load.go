package unigram

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// unknownPenalty is how much less likely an unknown character is than the rarest piece, in nats.
const unknownPenalty = 10

type tokenizerFile struct {
	Added []struct {
		transformer.Reserved
		Normalized bool
		SingleWord bool `json:"single_word"`
		TakesAfter bool `json:"rstrip"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type    string
		CharMap []byte `json:"precompiled_charsmap"`
	}
	PreTokenizer struct {
		Steps []preTokenizer `json:"pretokenizers"`
	} `json:"pre_tokenizer"`
	PostProcessor struct {
		Single []struct{ SpecialToken struct{ ID string } }
	} `json:"post_processor"`
	Model struct {
		Type         string
		Unknown      *int32 `json:"unk_id"`
		ByteFallback bool   `json:"byte_fallback"`
		Vocab        json.RawMessage
	}
}

type preTokenizer struct {
	Type, Replacement string
	// Older files have AddsMark, and newer ones Prepend and Split.
	AddsMark bool   `json:"add_prefix_space"`
	Prepend  string `json:"prepend_scheme"`
	Split    *bool
}

func (p preTokenizer) marksEveryWord() bool {
	return p.Type == "Metaspace" && p.Replacement == string(wordMark) && (p.Split == nil || *p.Split) &&
		(p.Prepend == "always" || p.Prepend == "" && p.AddsMark)
}

// Load reads a model's tokenizer.json. It returns nil if there is none, or if that is not a Unigram tokenizer.
func Load(ctx context.Context, repo *hub.Repo) (*Tokenizer, error) {
	var file tokenizerFile
	if err := repo.OptionalJSON(ctx, "tokenizer.json", &file); err != nil || !file.isUnigram() {
		return nil, err
	}
	t, err := file.tokenizer()
	if err != nil {
		return nil, fmt.Errorf("%s/tokenizer.json: %w; a Unigram tokenizer must be laid out as that of "+
			"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 is", repo.Name(), err)
	}
	return t, nil
}

// isUnigram allows for old files, such as XLM-R's own, which name no type. Only Unigram has an unk_id.
func (f *tokenizerFile) isUnigram() bool {
	return f.Model.Type == "Unigram" || f.Model.Type == "" && f.Model.Unknown != nil
}

func (f *tokenizerFile) tokenizer() (t *Tokenizer, err error) {
	steps, frame := f.PreTokenizer.Steps, f.PostProcessor.Single
	switch {
	case f.Normalizer.Type != "Precompiled":
		return nil, errors.New("it normalises text in another way")
	case len(steps) != 2 || steps[0].Type != "WhitespaceSplit" || !steps[1].marksEveryWord():
		return nil, errors.New("it finds words in another way")
	case f.Model.ByteFallback:
		return nil, errors.New("it spells unknown characters in bytes")
	case len(frame) != 3:
		return nil, errors.New("it does not put one token before a text and one after")
	}
	t = new(Tokenizer)
	if t.characters, err = readCharMap(f.Normalizer.CharMap); err != nil {
		return nil, err
	}
	pieces, err := t.readVocabulary(f.Model.Vocab)
	if err != nil {
		return nil, err
	}
	start, opens := t.ids[frame[0].SpecialToken.ID]
	end, closes := t.ids[frame[2].SpecialToken.ID]
	if unknown := f.Model.Unknown; !opens || !closes || unknown == nil || *unknown < 0 || int(*unknown) >= t.Size() {
		return nil, errors.New("its opening, closing or unknown token is not in its vocabulary")
	}
	t.unknown, t.frame.Start, t.frame.End = *f.Model.Unknown, start, end
	for _, token := range f.Added {
		if id, known := t.ids[token.Content]; !known || id != token.ID || token.Normalized || token.SingleWord || token.TakesAfter {
			return nil, fmt.Errorf("it adds the word %q to the vocabulary", token.Content)
		}
		t.frame.Reserved = append(t.frame.Reserved, token.Reserved)
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%v %d %d %d %q %x\n", t.frame.Reserved, t.unknown, t.frame.Start, t.frame.End, pieces, f.Normalizer.CharMap)
	err = binary.Write(hash, binary.LittleEndian, t.scores)
	t.Identity = fmt.Sprintf("%x", hash.Sum(nil))
	return t, err
}

func (t *Tokenizer) readVocabulary(encoded json.RawMessage) (pieces []string, err error) {
	var entries [][2]any
	if json.Unmarshal(encoded, &entries) != nil || len(entries) == 0 {
		return nil, errors.New("its vocabulary is not a list of pieces")
	}
	t.ids = make(map[string]int32, len(entries))
	for id, entry := range entries {
		piece, _ := entry[0].(string)
		score, scored := entry[1].(float64)
		if piece == "" || !scored {
			return nil, fmt.Errorf("entry %d of its vocabulary is not a piece and its score", id)
		}
		pieces, t.scores = append(pieces, piece), append(t.scores, score)
		t.ids[piece], t.longestPiece = int32(id), max(t.longestPiece, len(piece))
	}
	t.unknownScore = slices.Min(t.scores) - unknownPenalty
	return pieces, nil
}
