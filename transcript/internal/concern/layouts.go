package concern

import "github.com/mechtrace/mechtrace/internal/setting"

// What the layout of a file may leave in doubt.
var (
	SlowTimes = &Kind{"conversation's times were read as seconds, but lie far apart for what is said",
		"conversations' times were read as seconds, but lie far apart for what is said", setting.Errorf("%v names another unit", setting.TimeFormat)}
	OtherCodes = &Kind{"code of a project is not in the codebook and was left out", "codes of projects are not in the codebook and were left out",
		setting.Errorf("to read one, list its name among a class's codes in %v", setting.Codebook)}
	OtherSources = &Kind{"source of a project is not a transcript and was passed over", "sources of projects are not transcripts and were passed over", nil}
)
