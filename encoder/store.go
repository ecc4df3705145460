package encoder

import (
	"cmp"
	"sync"

	"github.com/mechtrace/mechtrace/encoder/internal/veccache"
	"github.com/mechtrace/mechtrace/internal/files/folders"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// A store is every place where a vector may be found without computing it.
type store struct {
	disk     *veccache.Cache // or nil
	remember int
	warn     func(error)
	warned   sync.Once

	mu     sync.Mutex
	fitted map[veccache.Key]found // by the last FitReduction
	recent map[veccache.Key]found
	order  []veccache.Key // of recent, oldest first
}

// found is an entry, and whether its computing has yet to be counted in any Stats.
type found struct {
	veccache.Entry
	fresh bool
}

func newStore(options Options, fingerprint string, width int) *store {
	s := &store{remember: options.Remember, warn: options.Warn, recent: map[veccache.Key]found{}}
	if options.NoCache {
		return s
	}
	folder, err := folders.Vectors()
	if err != nil && options.CacheDir == "" {
		s.warn(setting.Errorf("vectors will not be cached (%v); set MECHTRACE_CACHE to a folder", err))
		return s
	}
	s.disk = new(veccache.New(cmp.Or(options.CacheDir, folder), fingerprint, width))
	return s
}

// get calls use for each key that it holds, and returns the positions of the others.
func (s *store) get(keys []veccache.Key, use func(int, found)) (missing []int) {
	var rest []int
	var restKeys []veccache.Key
	for i, key := range keys {
		if f, ok := s.inMemory(key); ok {
			use(i, f)
		} else {
			rest, restKeys = append(rest, i), append(restKeys, key)
		}
	}
	if s.disk == nil {
		return rest
	}
	onDisk := make([]bool, len(rest))
	s.disk.Get(restKeys, func(n int, e veccache.Entry) {
		onDisk[n] = true
		use(rest[n], found{Entry: e})
	})
	for n, i := range rest {
		if !onDisk[n] {
			missing = append(missing, i)
		}
	}
	return missing
}

func (s *store) inMemory(key veccache.Key) (found, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f, ok := s.fitted[key]; ok {
		s.fitted[key] = found{Entry: f.Entry}
		return f, true
	}
	f, ok := s.recent[key]
	return f, ok
}

// put keeps newly computed entries. A cache that cannot be written costs time later, not this run.
func (s *store) put(entries []veccache.Entry) {
	if s.disk != nil {
		if err := s.disk.Put(entries); err != nil {
			s.warned.Do(func() {
				s.warn(setting.Errorf("vectors are not being cached (%v); set MECHTRACE_CACHE to another folder, or pass %v", err, setting.NoCache))
			})
		}
	}
	if s.remember <= 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		if _, ok := s.recent[e.Key]; ok {
			continue
		}
		s.recent[e.Key], s.order = found{Entry: e}, append(s.order, e.Key)
		if len(s.order) > s.remember {
			delete(s.recent, s.order[0])
			s.order = s.order[1:]
		}
	}
}

func (s *store) setFitted(fitted map[veccache.Key]found) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fitted = fitted
}
