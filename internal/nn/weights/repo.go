package weights

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
)

// OpenIn opens the model.safetensors in a folder of repo, and returns its SHA-256 too.
func OpenIn(ctx context.Context, repo *hub.Repo, folder string) (*File, string, error) {
	found, err := repo.File(ctx, path.Join(folder, "model.safetensors"))
	if errors.Is(err, hub.ErrNotFound) {
		err = fmt.Errorf("%w; the weights must be in one safetensors file, not in pytorch_model.bin or in shards", err)
	}
	if err != nil {
		return nil, "", err
	}
	f, err := Open(found.Path)
	return f, found.SHA256, err
}
