package main

import "fmt"

// x86 spells AVX-512 or, if it is not wide, AVX2 with FMA.
type x86 struct {
	*listing
	wide bool
}

func (m x86) v(v vector) string {
	if m.wide {
		return fmt.Sprint("Z", v)
	}
	return fmt.Sprint("Y", v)
}

func (x86) r(r register) string {
	return []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13"}[r]
}

func (m x86) at(a address) string { return fmt.Sprintf("%d(%s)", 4*a.words, m.r(a.base)) }

func (m x86) three(name string, to, a, b vector) {
	m.line("%s %s, %s, %s", name, m.v(b), m.v(a), m.v(to))
}

func (m x86) load(v vector, from address)       { m.line("VMOVUPS %s, %s", m.at(from), m.v(v)) }
func (m x86) store(to address, v vector)        { m.line("VMOVUPS %s, %s", m.v(v), m.at(to)) }
func (m x86) broadcast(v vector, from address)  { m.line("VBROADCASTSS %s, %s", m.at(from), m.v(v)) }
func (m x86) copy(to, from vector)              { m.line("VMOVAPS %s, %s", m.v(from), m.v(to)) }
func (m x86) mulAdd(sum, a, b vector)           { m.three("VFMADD231PS", sum, a, b) }
func (m x86) horner(p, x, c vector)             { m.three("VFMADD213PS", p, x, c) }
func (m x86) sqrt(v vector)                     { m.line("VSQRTPS %s, %[1]s", m.v(v)) }
func (m x86) toFloat(v vector)                  { m.line("VCVTDQ2PS %s, %[1]s", m.v(v)) }
func (m x86) shiftLeft(v vector, bits int)      { m.line("VPSLLD $%d, %s, %[2]s", bits, m.v(v)) }
func (m x86) loadFactor(v vector, from address) { m.broadcast(v, from) }
func (m x86) mulAddFactor(sum, a, f vector)     { m.mulAdd(sum, a, f) }
func (x86) signedBytes() bool                   { return false }

func (m x86) loadDouble(v vector, from address) { m.line("VBROADCASTSD %s, %s", m.at(from), m.v(v)) }
func (m x86) mulAddDouble(sum, a, f vector)     { m.three("VFMADD231PD", sum, a, f) }

func (m x86) splat(v vector, bits register) {
	if m.wide {
		m.line("VPBROADCASTD %s, %s", m.r(bits), m.v(v))
		return
	}
	m.line("VMOVD %s, X%d", m.r(bits), v)
	m.line("VPBROADCASTD X%d, %s", v, m.v(v))
}

func (m x86) loadFours(v vector, from address, step int) {
	insert, groups := "VINSERTF128", 2
	if m.wide {
		insert, groups = "VINSERTF32X4", 4
	}
	m.line("VMOVUPS %s, X%d", m.at(from), v)
	for group := 1; group < groups; group++ {
		m.line("%s $%d, %s, %s, %[4]s", insert, group, m.at(address{from.base, from.words + group*step}), m.v(v))
	}
}

func (m x86) apply(op operation, to, a, b vector) {
	name := [...]string{
		add: "VADDPS", subtract: "VSUBPS", multiply: "VMULPS", divide: "VDIVPS", larger: "VMAXPS", smaller: "VMINPS", and: "VPAND", xor: "VPXOR",
		zipLow: "VUNPCKLPS", zipHigh: "VUNPCKHPS",
	}[op]
	if m.wide && (op == and || op == xor) {
		name += "D"
	}
	m.three(name, to, a, b)
}

func (m x86) dotFactor(sum, a, factor vector) { m.vnni("VPDPBUSD", 0x50, sum, a, factor) }
func (m x86) dotShorts(sum, a, factor vector) { m.vnni("VPDPWSSD", 0x52, sum, a, factor) }

func (m x86) vnni(name string, opcode int, sum, a, factor vector) {
	if m.wide {
		m.three(name, sum, a, factor)
		return
	}
	// Go's assembler knows only the form that needs AVX-512. This is VEX.256.66.0F38.W0 opcode /r.
	registers := 0xE2 ^ sum>>3<<7 ^ factor>>3<<5
	source := 0x7D ^ a<<3
	m.line("LONG $0x%02X%02X%02XC4; BYTE $0x%02X // %s %s, %s, %s", opcode, source, registers, 0xC0|sum&7<<3|factor&7, name, m.v(factor), m.v(a), m.v(sum))
}

// dotInPairs is dotFactor into two sums of 16 bits.
func (m x86) dotInPairs(sum, a, factor, pairs vector) {
	m.three("VPMADDUBSW", pairs, a, factor)
	m.three("VPADDW", sum, sum, pairs)
}

// widenInto adds both of those to a total of 32 bits, which it leaves in sum too. No register is left for the ones.
func (m x86) widenInto(sum vector, total address) {
	m.line("VPMADDWD ones<>(SB), %s, %[1]s", m.v(sum))
	m.line("VPADDD %s, %s, %[2]s", m.at(total), m.v(sum))
	m.store(total, sum)
}

func (m x86) declareOnes() {
	m.WriteString("\n")
	for at := 0; at < 32; at += 8 {
		fmt.Fprintf(m, "DATA ones<>+%d(SB)/8, $0x0001000100010001\n", at)
	}
	m.WriteString("GLOBL ones<>(SB), RODATA|NOPTR, $32\n")
}

func (m x86) argument(r register, size int, place string) {
	m.line("%s %s, %s", map[int]string{1: "MOVBQZX", 4: "MOVL", 8: "MOVQ"}[size], place, m.r(r))
}

func (m x86) set(r register, bits uint32) { m.line("MOVL $0x%08X, %s", bits, m.r(r)) }
func (m x86) move(to, from register)      { m.line("MOVQ %s, %s", m.r(from), m.r(to)) }
func (m x86) increase(r register, by int) { m.line("ADDQ $%d, %s", by, m.r(r)) }
func (m x86) increaseBy(r, by register)   { m.line("ADDQ %s, %s", m.r(by), m.r(r)) }
func (m x86) prefetch(from address)       { m.line("PREFETCHT0 %s", m.at(from)) }

func (m x86) index(r, base register, bytes address) {
	m.line("MOVL %s, %s", m.at(bytes), m.r(r))
	m.line("ADDQ %s, %s", m.r(base), m.r(r))
}

func (m x86) jumpIfBelow(r register, limit int, label string) {
	m.line("CMPQ %s, $%d", m.r(r), limit)
	m.line("JLT %s", label)
}

func (m x86) jumpIfAtLeast(r register, limit int, label string) {
	m.line("CMPQ %s, $%d", m.r(r), limit)
	m.line("JGE %s", label)
}

func (m x86) finish() {
	m.line("VZEROUPPER")
	m.line("RET")
}
