package folders

import (
	"os"
	"path/filepath"
	"regexp"
)

// syncedName matches the folders that sync services make.
var syncedName = regexp.MustCompile(`^((Dropbox|OneDrive)( \(.*\)| ?- ?.+)?|Google Drive|My Drive|Shared drives|iCloud ?Drive|Mobile Documents|CloudStorage|Box( Sync)?|Nextcloud|ownCloud|pCloud ?Drive)$`)

// syncMarks are what they leave in a folder of any name.
var syncMarks = []string{".dropbox.cache", ".stfolder", ".nextcloudsync.log", ".owncloudsync.log", ".tmp.driveupload"}

// SyncedAbove returns the folder, dir or one above it, that a service copies to other computers. It is empty if none is seen.
func SyncedAbove(dir string) string {
	for _, start := range []string{dir, nearestExisting(dir)} {
		for folder, _ := filepath.Abs(start); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if isSynced(folder) {
				return folder
			}
		}
	}
	return ""
}

func isSynced(folder string) bool {
	name := filepath.Base(folder)
	for _, mark := range syncMarks {
		if exists(folder, mark) {
			return true
		}
	}
	// iCloud takes these two where they stand, and links to them.
	inICloud := (name == "Desktop" || name == "Documents") && exists(folder, "..", "Library", "Mobile Documents", "com~apple~CloudDocs", name)
	return inICloud || syncedName.MatchString(name)
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// OnNetwork reports whether dir is, or would be, on another computer's disk.
func OnNetwork(dir string) bool { return isRemote(nearestExisting(dir)) }

// nearestExisting follows the links of as much of a path as exists.
func nearestExisting(dir string) string {
	for dir, _ = filepath.Abs(dir); ; dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return resolved
		} else if dir == filepath.Dir(dir) {
			return dir
		}
	}
}
