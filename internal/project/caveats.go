package project

import (
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// caveats are the warnings from opening a model's encoder. That happens once, and they hold for all that the model does afterwards.
type caveats struct {
	mu    sync.Mutex
	texts []string
}

func (c *caveats) add(warning error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := setting.ForCommand(warning); !slices.Contains(c.texts, text) {
		c.texts = append(c.texts, text)
	}
}

func (c *caveats) list() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.texts)
}
