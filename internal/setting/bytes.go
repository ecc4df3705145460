package setting

import "fmt"

// ProgramBytes is what the commands set aside, of their limit on memory, for the program, its plugin, the encoder and the file that is being read.
const ProgramBytes = 320 << 20

// Bytes is a value for [Memory]. It is worded in whole MiB, and for a command with ProgramBytes added.
type Bytes int64

func (b Bytes) String() string { return fmt.Sprintf("%dMiB", (b+1<<20-1)>>20) }
