package tokens

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/setting"
)

func TestSplitGivesGloVeTokensAndWholeWords(t *testing.T) {
	for text, want := range map[string]string{
		"It ISN’T Zoë's.": "[{it 0} {is 1} {n't 1} {zoë 2} {'s 2} {. 3}]",
		"n't ' a":         "[{n't 0} {' 1} {a 2}]",
		" \n":             "[{<empty> -1}]",
	} {
		if got := fmt.Sprint(Split(text).Tokens); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func zipped(t *testing.T, files ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.Create(file[0])
		if err != nil {
			t.Fatal(err)
		}
		w.Write([]byte(file[1]))
	}
	archive.Close()
	return data.Bytes()
}

func load(t *testing.T, content []byte, wanted map[string]bool) (*Lexicon, error) {
	path := filepath.Join(t.TempDir(), "vectors")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadGloVe(t.Context(), path, wanted, hub.Options{})
}

const vectors = "the 1 2\ngas 0.5 -3e-1\n"

func checkGas(t *testing.T, l *Lexicon, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(l.Start("gas", 0), []float32{0.5, -0.3}) || !slices.Equal(l.Start("zzz", 0), l.Vector("yyy")) {
		t.Errorf("gas is %v; two unknown words are %v and %v", l.Start("gas", 0), l.Start("zzz", 0), l.Vector("yyy"))
	}
}

func TestGloVeFormats(t *testing.T) {
	for name, content := range map[string][]byte{
		"text":     []byte(vectors),
		"windows":  []byte("\uFEFFgas 0.5 -0.3 \r\n\r\nthe\t1\t2\r\n"),
		"word2vec": []byte("2 2\n" + vectors),
		"cased":    []byte("the 1 2\n. . . 3 4\nGas 0.5 -0.3\ngas 9 9\n"),
		"stanford": zipped(t, "glove.6B.50d.txt", "gas 7\n", "glove.6B.100d.txt", vectors),
		"one file": zipped(t, "glove.42B.300d.txt", vectors),
	} {
		t.Run(name, func(t *testing.T) {
			l, err := load(t, content, nil)
			checkGas(t, l, err)
		})
	}
}

func TestUncommonWordsAreKeptOnlyForTraining(t *testing.T) {
	var text strings.Builder
	for i := range commonWords + 5 {
		fmt.Fprintf(&text, "w%d 1 1\n", i)
	}
	l, err := load(t, []byte(text.String()+vectors), map[string]bool{"gas": true})
	checkGas(t, l, err)
	if len(l.Names) != commonWords+1 || l.Knows("the") || !slices.Equal(l.Vector("gas"), l.Vector("zzz")) {
		t.Errorf("%d words are kept, and gas is %v outside training", len(l.Names), l.Vector("gas"))
	}
}

func TestBadVectorsNameTheirCause(t *testing.T) {
	for want, content := range map[string][]byte{
		"holds no vectors":              nil,
		"line 2 has 1 numbers, not 2":   []byte("the 1 2\ngas 1\n"),
		`line 2: "nan" is not a number`: []byte("the 1 2\ngas 1 nan\n"),
		"none has 100d":                 zipped(t, "a.txt", vectors, "b.txt", vectors),
		"damaged":                       zipped(t, "a.txt", vectors)[:50],
	} {
		if _, err := load(t, content, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := LoadGloVe(t.Context(), "missing/glove.txt", nil, hub.Options{}); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("a mistyped path gave %v", err)
	}
}

func TestGloVeByNameFromAMockHub(t *testing.T) {
	archive := zipped(t, "glove.6B.100d.txt", vectors)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/stanfordnlp/glove/resolve/") || !strings.HasSuffix(r.URL.Path, "/glove.6B.zip") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(archive)))
		w.Header().Set("Content-Length", strconv.Itoa(len(archive)))
		w.Write(archive)
	}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	for _, name := range []string{"stanfordnlp/glove", "stanfordnlp/glove/glove.6B.zip"} {
		l, err := LoadGloVe(t.Context(), name, nil, hub.Options{})
		checkGas(t, l, err)
	}
	if _, err := LoadGloVe(t.Context(), "stanfordnlp/other", nil, hub.Options{}); err == nil || !strings.Contains(setting.ForCommand(err), "--vectors") {
		t.Errorf("a missing repository gave %v", err)
	}
}
