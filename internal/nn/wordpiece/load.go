package wordpiece

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
)

// A Spec is all that defines a tokenizer, as plain data that can be stored.
type Spec struct {
	Vocabulary   []string `json:"vocabulary"` // by id
	Lowercase    bool     `json:"lowercase"`
	StripAccents bool     `json:"strip_accents"`
	SplitChinese bool     `json:"split_chinese"`
	LongestWord  int      `json:"longest_word"` // in characters; a longer word is unknown
	// Reserved tokens are recognised wherever they stand in a text, before it is normalised.
	Reserved []string `json:"reserved"`
	// Opening and Closing stand around a text. They are empty for [CLS] and [SEP].
	Opening string `json:"opening,omitempty"`
	Closing string `json:"closing,omitempty"`
}

const (
	unknownToken = "[UNK]"
	startToken   = "[CLS]"
	endToken     = "[SEP]"
	continuation = "##"
)

// Load reads a model's tokenizer.json, or else its vocab.txt.
func Load(ctx context.Context, repo *hub.Repo) (*Tokenizer, error) {
	return LoadBetween(ctx, repo, "", "")
}

// LoadBetween is Load for a model that puts other tokens around a text.
func LoadBetween(ctx context.Context, repo *hub.Repo, opening, closing string) (*Tokenizer, error) {
	spec := Spec{Opening: opening, Closing: closing, LongestWord: 100, Reserved: []string{"[PAD]", unknownToken, startToken, endToken, "[MASK]"}}
	var file tokenizerFile
	if err := repo.OptionalJSON(ctx, "tokenizer.json", &file); err != nil {
		return nil, err
	}
	if file.Model.Vocab != nil {
		if err := file.describe(&spec); err != nil {
			return nil, fmt.Errorf("%s/tokenizer.json: %w; only BERT's WordPiece tokenizer can be read", repo.Name(), err)
		}
	} else if err := readVocabulary(ctx, repo, &spec); err != nil {
		return nil, err
	}

	// Where the two files disagree, transformers follows this one.
	settings := struct {
		Lowercase    *bool  `json:"do_lower_case"`
		StripAccents *bool  `json:"strip_accents"`
		SplitChinese *bool  `json:"tokenize_chinese_chars"`
		Class        string `json:"tokenizer_class"`
	}{}
	if err := repo.OptionalJSON(ctx, "tokenizer_config.json", &settings); err != nil {
		return nil, err
	}
	if file.Model.Vocab == nil && !strings.HasPrefix(cmp.Or(strings.TrimPrefix(settings.Class, "Distil"), "BertTokenizer"), "BertTokenizer") {
		return nil, fmt.Errorf("%s uses %s; only BERT's WordPiece tokenizer can be read", repo.Name(), settings.Class)
	}
	yes := new(true)
	spec.Lowercase = *cmp.Or(settings.Lowercase, file.Normalizer.Lowercase, yes)
	spec.StripAccents = *cmp.Or(settings.StripAccents, file.Normalizer.StripAccents, &spec.Lowercase)
	spec.SplitChinese = *cmp.Or(settings.SplitChinese, file.Normalizer.SplitChinese, yes)
	t, err := New(spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", repo.Name(), err)
	}
	return t, nil
}

func readVocabulary(ctx context.Context, repo *hub.Repo, spec *Spec) error {
	var added map[string]int
	if err := repo.OptionalJSON(ctx, "added_tokens.json", &added); err != nil {
		return err
	}
	for token := range added {
		if !slices.Contains(spec.Reserved, token) {
			return fmt.Errorf("%s adds words to its vocabulary; only BERT's plain WordPiece tokenizer can be read", repo.Name())
		}
	}
	f, err := repo.File(ctx, "vocab.txt")
	if err != nil {
		return err
	}
	data, err := os.ReadFile(f.Path)
	for line := range strings.Lines(string(data)) {
		spec.Vocabulary = append(spec.Vocabulary, strings.TrimRight(line, "\r\n"))
	}
	return err
}

type tokenizerFile struct {
	Added []struct {
		ID         int
		Content    string
		Normalized bool
		SingleWord bool `json:"single_word"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type         string
		CleanText    bool  `json:"clean_text"`
		Lowercase    *bool `json:"lowercase"`
		StripAccents *bool `json:"strip_accents"`
		SplitChinese *bool `json:"handle_chinese_chars"`
	}
	PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
	Model        struct {
		Unknown      string `json:"unk_token"`
		Continuation string `json:"continuing_subword_prefix"`
		LongestWord  int    `json:"max_input_chars_per_word"`
		Vocab        json.RawMessage
	}
}

func (f tokenizerFile) describe(spec *Spec) error {
	var ids map[string]int
	if f.Normalizer.Type != "BertNormalizer" || !f.Normalizer.CleanText || f.PreTokenizer.Type != "BertPreTokenizer" ||
		f.Model.Unknown != unknownToken || f.Model.Continuation != continuation || json.Unmarshal(f.Model.Vocab, &ids) != nil || ids == nil {
		return fmt.Errorf("it describes another kind of tokenizer")
	}
	spec.LongestWord, spec.Reserved = f.Model.LongestWord, nil
	for _, token := range f.Added {
		// MPNet's files mark <unk> as normalised, by which they would find <UNK> too.
		if token.Normalized && token.Content != "<unk>" || token.SingleWord {
			return fmt.Errorf("it adds the word %q to the vocabulary", token.Content)
		}
		ids[token.Content] = token.ID
		spec.Reserved = append(spec.Reserved, token.Content)
	}
	for token, id := range ids {
		if id < 0 || id >= 2*len(ids) {
			return fmt.Errorf("token %q has the impossible id %d", token, id)
		}
		for len(spec.Vocabulary) <= id {
			spec.Vocabulary = append(spec.Vocabulary, "")
		}
		spec.Vocabulary[id] = token
	}
	return nil
}
