package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const partPrefix = ".mechtrace-part-"

// owner is in the name of each part: the machine, the process, and a token, since a container's runs all have one number.
var owner = sync.OnceValue(func() []string {
	host, _ := os.Hostname()
	return []string{fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(host))), strconv.Itoa(os.Getpid()), rand.Text()[:6]}
})

func newPartName() string { return partPrefix + strings.Join(owner(), "-") + "-" + rand.Text()[:12] }

// IsPart reports the name of a file that is still being written, or that a killed process left.
func IsPart(name string) bool { return strings.HasPrefix(name, partPrefix) }

func parts(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if IsPart(entry.Name()) {
			names = append(names, filepath.Join(folder, entry.Name()))
		}
	}
	return names
}

// RemoveLeftovers deletes the parts that a killed process left in a folder that nobody else writes to.
func RemoveLeftovers(folder string) {
	for _, path := range parts(folder) {
		os.Remove(path)
	}
}

// RemoveAbandoned is RemoveLeftovers for a folder in which others may be at work. It returns the parts that stay and
// that no process here accounts for: another machine's, and those that could not be deleted.
func RemoveAbandoned(folder string) (left []string) {
	const longestPause = 7 * 24 * time.Hour // of a run that is still alive
	for _, path := range parts(folder) {
		info, err := os.Stat(path)
		writer := strings.Split(strings.TrimPrefix(filepath.Base(path), partPrefix), "-")
		if err == nil && len(writer) == 4 && time.Since(info.ModTime()) < longestPause {
			if writer[0] != owner()[0] {
				left = append(left, path)
				continue
			}
			if writer[2] == owner()[2] || writer[1] != owner()[1] && isRunning(writer[1]) {
				continue
			}
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			left = append(left, path)
		}
	}
	return left
}

func isRunning(pid string) bool {
	number, _ := strconv.Atoi(pid)
	process, err := os.FindProcess(number)
	if number < 1 || err != nil {
		return false
	}
	defer process.Release()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
