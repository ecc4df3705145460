package serve

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/mechtrace/mechtrace/internal/files/folders"
)

// workspaceFolder refuses a place from which the transcripts would leave this computer unasked. A network drive that the
// user names is taken: the store's exclusive lock and rollback journal are safe there, as no mode is under a sync service.
func workspaceFolder(named string, onNetwork func(string) bool) (string, error) {
	dir := named
	if named == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; name a --workspace", err)
		}
		dir = filepath.Join(home, "mechtrace-workspace")
		if _, err := os.Stat(dir); err != nil && onNetwork(dir) {
			return "", fmt.Errorf("your home folder is on a network drive, so the transcripts would leave this computer; name a --workspace on its own disk, or --workspace %s if that drive may hold them", dir)
		}
	}
	if synced := folders.SyncedAbove(dir); synced != "" {
		return "", fmt.Errorf("workspace %s: %s is a synced folder, which would upload the transcripts and can damage the workspace; move the workspace out of it, and name the new place with --workspace", dir, synced)
	}
	return dir, nil
}
