package main

// neon spells arm64's vector instructions. Go's assembler lacks most of those for floats, so they are encoded here.
type neon struct{ *listing }

const neonScratch vector = 31

func (m neon) three(name string, code uint32, to, a, b vector) {
	m.line("WORD $0x%08X // %s V%d, V%d, V%d", code|uint32(b<<16|a<<5|to), name, b, a, to)
}

func (m neon) inPlace(name string, code uint32, v vector) {
	m.line("WORD $0x%08X // %s V%d", code|uint32(v<<5|v), name, v)
}

func (m neon) load(v vector, from address)   { m.line("FMOVQ %d(R%d), F%d", 4*from.words, from.base, v) }
func (m neon) store(to address, v vector)    { m.line("FMOVQ F%d, %d(R%d)", v, 4*to.words, to.base) }
func (m neon) splat(v vector, bits register) { m.line("VDUP R%d, V%d.S4", bits, v) }
func (m neon) copy(to, from vector)          { m.line("VMOV V%d.B16, V%d.B16", from, to) }
func (m neon) mulAdd(sum, a, b vector)       { m.line("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, sum) }
func (m neon) sqrt(v vector)                 { m.inPlace("FSQRT", 0x6EA1F800, v) }
func (m neon) toFloat(v vector)              { m.inPlace("SCVTF", 0x4E21D800, v) }
func (m neon) shiftLeft(v vector, bits int)  { m.line("VSHL $%d, V%d.S4, V%[2]d.S4", bits, v) }
func (m neon) loadFactor(v vector, from address) {
	m.line("FMOVS %d(R%d), F%d", 4*from.words, from.base, v)
}
func (m neon) mulAddFactor(sum, a, f vector) { m.three("FMLA by lane 0 of", 0x4F801000, sum, a, f) }
func (m neon) dotFactor(sum, a, f vector)    { m.three("SDOT by lane 0 of", 0x4F80E000, sum, a, f) }
func (neon) signedBytes() bool               { return true }

func (m neon) loadDouble(v vector, from address) {
	m.line("FMOVD %d(R%d), F%d", 4*from.words, from.base, v)
}
func (m neon) mulAddDouble(sum, a, f vector) { m.three("FMLA by double 0 of", 0x4FC01000, sum, a, f) }

func (m neon) loadFours(v vector, from address, _ int) { m.load(v, from) }

func (m neon) broadcast(v vector, from address) {
	m.loadFactor(v, from)
	m.line("VDUP V%d.S[0], V%[1]d.S4", v)
}

func (m neon) horner(p, x, c vector) {
	m.copy(neonScratch, c)
	m.mulAdd(neonScratch, p, x)
	m.copy(p, neonScratch)
}

func (m neon) apply(op operation, to, a, b vector) {
	instruction := [...]struct {
		name string
		code uint32
	}{
		add: {"FADD", 0x4E20D400}, subtract: {"FSUB", 0x4EA0D400}, multiply: {"FMUL", 0x6E20DC00}, divide: {"FDIV", 0x6E20FC00},
		larger: {"FMAX", 0x4E20F400}, smaller: {"FMIN", 0x4EA0F400}, and: {"AND", 0x4E201C00}, xor: {"EOR", 0x6E201C00},
		zipLow: {"ZIP1", 0x4E803800}, zipHigh: {"ZIP2", 0x4E807800},
	}[op]
	m.three(instruction.name, instruction.code, to, a, b)
}

func (m neon) argument(r register, size int, place string) {
	m.line("%s %s, R%d", map[int]string{1: "MOVBU", 4: "MOVWU", 8: "MOVD"}[size], place, r)
}

func (m neon) set(r register, bits uint32) { m.line("MOVD $0x%08X, R%d", bits, r) }
func (m neon) move(to, from register)      { m.line("MOVD R%d, R%d", from, to) }
func (m neon) increaseBy(r, by register)   { m.line("ADD R%d, R%d", by, r) }
func (m neon) finish()                     { m.line("RET") }

// prefetch leaves a plain stream to the processor.
func (neon) prefetch(address) {}

func (m neon) index(r, base register, bytes address) {
	m.line("MOVWU %d(R%d), R%d", 4*bytes.words, bytes.base, r)
	m.line("ADD R%d, R%d", base, r)
}

func (m neon) increase(r register, by int) {
	if by < 0 {
		m.line("SUB $%d, R%d", -by, r)
	} else {
		m.line("ADD $%d, R%d", by, r)
	}
}

func (m neon) jumpIfBelow(r register, limit int, label string) {
	m.line("CMP $%d, R%d", limit, r)
	m.line("BLT %s", label)
}

func (m neon) jumpIfAtLeast(r register, limit int, label string) {
	m.line("CMP $%d, R%d", limit, r)
	m.line("BGE %s", label)
}
