package tokens

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// commonWords is how many words from the top of a vector file, which is in order of frequency,
// a model keeps for the words that it did not meet in training.
const commonWords = 50_000

// LoadGloVe reads word vectors from a text file, a zip of such files, or a repository of the
// Hugging Face hub given as owner/name (its glove.6B.zip) or owner/name/file.
// It keeps the commonest words and those that are wanted.
func LoadGloVe(ctx context.Context, source string, wanted map[string]bool, options hub.Options) (*Lexicon, error) {
	file, err := locate(ctx, source, options)
	if err != nil {
		return nil, err
	}
	lexicon, err := readVectorFile(ctx, file, wanted)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return lexicon, nil
}

func locate(ctx context.Context, source string, options hub.Options) (string, error) {
	info, err := os.Stat(source)
	if err == nil && !info.IsDir() {
		return source, nil
	}
	parts, member := strings.SplitN(source, "/", 3), "glove.6B.zip"
	switch {
	case err == nil: // a folder that stands for the repository
	case len(parts) < 2 || !fs.ValidPath(source) || isFolder(parts[0]) || len(parts) == 2 && path.Ext(source) != "":
		return "", setting.Errorf("%s: there is no such file; %v takes a GloVe text or zip file, or stanfordnlp/glove", source, setting.Vectors)
	case len(parts) == 3:
		source, member = parts[0]+"/"+parts[1], parts[2]
	}
	repo, err := hub.Open(source, options)
	if err != nil {
		return "", err
	}
	file, err := repo.File(ctx, member)
	if err != nil {
		return "", setting.Errorf("%w; give %v a copy of %s on this machine, or leave it out to start from random vectors",
			err, setting.Vectors, member)
	}
	return file.Path, nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func readVectorFile(ctx context.Context, name string, wanted map[string]bool) (*Lexicon, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := bufio.NewReader(file)
	if start, _ := text.Peek(4); string(start) != "PK\x03\x04" {
		return readVectors(ctx, text, wanted)
	}
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, fmt.Errorf("the zip file is damaged (%w); download it again", err)
	}
	defer archive.Close()
	members := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool {
		return path.Ext(f.Name) != ".txt" || strings.HasPrefix(path.Base(f.Name), ".")
	})
	chosen := slices.IndexFunc(members, func(f *zip.File) bool { return len(members) == 1 || strings.Contains(f.Name, "100d") })
	if chosen < 0 {
		return nil, fmt.Errorf("it holds %d .txt files and none has 100d in its name; unzip the one you want and give that", len(members))
	}
	member, err := members[chosen].Open()
	if err != nil {
		return nil, err
	}
	defer member.Close()
	return readVectors(ctx, member, wanted)
}

func readVectors(ctx context.Context, text io.Reader, wanted map[string]bool) (*Lexicon, error) {
	const format = "each line must be a word and then its numbers, as in glove.6B.100d.txt"
	var lexicon *Lexicon
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 1<<20)
	for number := 1; lines.Scan(); number++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		line := strings.TrimPrefix(lines.Text(), "\uFEFF")
		if lexicon != nil && len(lexicon.Names) > commonWords {
			if end := strings.IndexAny(line, " \t"); end < 0 || !wanted[normalise(line[:end])] {
				continue
			}
		}
		fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		if len(fields) == 0 || number == 1 && len(fields) == 2 { // word2vec's header: rows and width
			continue
		}
		if lexicon == nil {
			lexicon = NewWordLexicon(max(1, len(fields)-1))
		}
		if len(fields) <= lexicon.Width {
			return nil, fmt.Errorf("line %d has %d numbers, not %d; %s", number, len(fields)-1, lexicon.Width, format)
		}
		split := len(fields) - lexicon.Width // a few of Stanford's words contain spaces
		vector := make([]float32, lexicon.Width)
		for i, field := range fields[split:] {
			value, err := strconv.ParseFloat(field, 32)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("line %d: %.20q is not a number; %s", number, field, format)
			}
			vector[i] = float32(value)
		}
		lexicon.add(normalise(strings.Join(fields[:split], " ")), vector)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("it cannot be read (%w); %s", err, format)
	}
	if lexicon == nil {
		return nil, errors.New("it holds no vectors; " + format)
	}
	return lexicon, nil
}
