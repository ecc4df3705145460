package encoder

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/setting"
)

const (
	settlingTime = 3 * time.Second // before the pace is trusted
	longWait     = 30 * time.Second
)

// slowAdvice says, once, that XLA would save real time where no vector kernels embed. It goes by this machine's own pace.
type slowAdvice struct {
	spent atomic.Int64 // nanoseconds, over all calls
	once  sync.Once
}

// watch returns the function to call as each batch of the texts is finished.
func (a *slowAdvice) watch(options Options, byGraphs bool, texts [][]int32) func(batch []int) {
	if !byGraphs || options.Device.Name() != device.CPU {
		return func([]int) {}
	}
	start, done, total := time.Now(), 0, 0
	for _, ids := range texts {
		total += len(ids)
	}
	return func(batch []int) {
		for _, n := range batch {
			done += len(texts[n])
		}
		a.consider(time.Since(start), done, total, options.Warn)
	}
}

// consider takes the time that the current call has needed for done of its total tokens.
func (a *slowAdvice) consider(elapsed time.Duration, done, total int, warn func(error)) {
	spent := time.Duration(a.spent.Load()) + elapsed
	if done == total {
		a.spent.Add(int64(elapsed))
	}
	expected := spent + time.Duration(float64(elapsed)*float64(total-done)/float64(done))
	if spent < settlingTime || expected < longWait {
		return
	}
	a.once.Do(func() {
		warn(setting.Errorf("at this pace, embedding on the cpu backend takes %v or more; XLA is many times faster: "+
			"%v, then use %v=xla", expected.Round(10*time.Second), setting.Install(device.XLA), setting.Backend))
	})
}
