package scorer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
)

var foldFormat = bundle.Format{Kind: "scoring fold", Version: 1}

// checkpoint returns the file for one job's result, or "" if none are kept. The name is a hash of
// all that the result depends on, so other answers or settings never pick it up.
func (s *session) checkpoint(it *item, job string, testing bool) string {
	if s.Checkpoint == "" {
		return ""
	}
	hash := sha256.New()
	encoder := json.NewEncoder(hash) // it cannot fail: the numbers were checked to be finite
	_ = encoder.Encode([]any{modelFormat.Version, s.Settings, s.Method, s.Device.Name(), s.fingerprint, job, testing, it.Scale, it.scores(it.everyAnswer()), it.foldOf})
	for _, answer := range it.answers {
		_ = encoder.Encode(answer.Text)
	}
	return filepath.Join(s.Checkpoint, fmt.Sprintf("%x.fold", hash.Sum(nil)[:12]))
}

// remember returns the result that is stored at path, or else computes and stores it.
func remember[T any](s *session, path string, compute func() (T, error)) (T, error) {
	if path == "" {
		return compute()
	}
	if data, err := os.ReadFile(path); err == nil {
		var stored T
		if _, _, err := foldFormat.Read(data, &stored); err == nil {
			s.kept(path)
			return stored, nil
		}
	}
	result, err := compute()
	if err != nil {
		return result, err
	}
	err = atomicfile.Write(path, func(w io.Writer) error { return foldFormat.Write(w, result, bundle.Arrays{}) })
	if err == nil {
		s.kept(path)
	}
	return result, err
}

func (o Options) kept(path string) {
	if o.Kept != nil {
		o.Kept(path)
	}
}
