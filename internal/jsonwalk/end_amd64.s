//go:build !purego

#include "textflag.h"

// MASK sets a bit of dst for each byte of the block in Y0 and Y1 that equals the bytes of y.
#define MASK(y, dst) \
	VPCMPEQB  y, Y0, Y2; \
	VPCMPEQB  y, Y1, Y3; \
	VPMOVMSKB Y2, dst;   \
	VPMOVMSKB Y3, AX;    \
	SHLQ      $32, AX;   \
	ORQ       AX, dst

#define SPLAT(x, y) \
	VMOVQ        AX, x; \
	VPBROADCASTB x, y

// func scanBlocks(data *byte, blocks int, state *nesting) int
//
// SI: the block. DI: the end. R8: depth. R9: inString. R10: escaped.
TEXT ·scanBlocks(SB), NOSPLIT, $0-32
	MOVQ data+0(FP), SI
	MOVQ blocks+8(FP), DI
	SHLQ $6, DI
	ADDQ SI, DI
	MOVQ state+16(FP), BX
	MOVQ 0(BX), R8
	MOVQ 8(BX), R9
	MOVQ 16(BX), R10
	MOVQ 24(BX), AX
	XORL R14, R14
	CMPQ AX, $0x22
	SETEQ R14
	NEGQ R14               // all ones in a string
	SPLAT(X6, Y6)          // the opening bracket
	ADDQ $2, AX
	SPLAT(X7, Y7)          // the closing bracket
	MOVQ $0x22, AX
	SPLAT(X4, Y4)          // quote
	MOVQ $0x5c, AX
	SPLAT(X5, Y5)          // backslash
	VPCMPEQB X8, X8, X8
	MOVQ $0xAAAAAAAAAAAAAAAA, R13

block:
	CMPQ    SI, DI
	JAE     unclosed
	PREFETCHT1 16384(SI)   // the lines that follow this one
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1

	// Subtracting a run of backslashes from alternating bits carries to the run's end,
	// and leaves there whether the run was odd.
	MASK(Y5, BX)
	ANDNQ BX, R10, CX
	LEAQ  (CX)(CX*1), DX
	ORQ   R13, DX
	SUBQ  CX, DX
	XORQ  R13, DX
	ORQ   BX, R10
	XORQ  DX, R10          // the escaped bytes
	MASK(Y4, CX)
	ANDNQ CX, R10, CX      // the real quotes
	ANDQ  BX, DX
	SHRQ  $63, DX
	MOVQ  DX, R10
	MOVQ  CX, BX
	ANDQ  R14, BX
	JNZ   found

	// A carry-less product with all ones is a running XOR: it fills in the strings.
	VMOVQ      CX, X2
	VPCLMULQDQ $0, X8, X2, X2
	VMOVQ      X2, CX
	XORQ       R9, CX
	MOVQ       CX, R9
	SARQ       $63, R9

	MASK(Y6, R11)
	MASK(Y7, R12)
	ANDNQ   R11, CX, R11   // the opening brackets
	ANDNQ   R12, CX, R12   // the closing brackets
	ANDNQ   R12, R14, R12

	// An empty pair changes no depth, and managedFields is full of them.
	LEAQ    (R11)(R11*1), AX
	ANDQ    R12, AX
	XORQ    AX, R12
	SHRQ    $1, AX
	XORQ    AX, R11
	POPCNTQ R12, DX
	MOVQ    R8, CX

	// The container ends at the CX-th closing bracket, unless more have opened before that one.
candidate:
	CMPQ    CX, DX
	JA      next
	LEAQ    -1(CX), AX
	MOVL    $1, BX
	SHLXQ   AX, BX, BX
	PDEPQ   R12, BX, BX
	LEAQ    -1(BX), AX
	ANDQ    R11, AX
	POPCNTQ AX, AX
	ADDQ    R8, AX
	CMPQ    AX, CX
	MOVQ    AX, CX
	JNE     candidate

found:
	TZCNTQ BX, BX
	SUBQ   data+0(FP), SI
	LEAQ   1(SI)(BX*1), AX
	MOVQ   AX, ret+24(FP)
	VZEROUPPER
	RET

next:
	POPCNTQ R11, AX
	ADDQ    AX, R8
	SUBQ    DX, R8
	ADDQ    $64, SI
	JMP     block

unclosed:
	MOVQ state+16(FP), BX
	MOVQ R8, 0(BX)
	MOVQ R9, 8(BX)
	MOVQ R10, 16(BX)
	MOVQ $-1, ret+24(FP)
	VZEROUPPER
	RET

// SPECIAL shifts into AX the bits of the 16 bytes at an offset that are a quote or a backslash.
#define SPECIAL(offset) \
	MOVOU    offset(SI), X0; \
	MOVO     X0, X1;         \
	PCMPEQB  X4, X0;         \
	PCMPEQB  X5, X1;         \
	POR      X1, X0;         \
	PMOVMSKB X0, BX;         \
	SHLQ     $offset, BX;    \
	ORQ      BX, AX

// func specials(block *[64]byte) uint64
//
// It uses SSE2, which every amd64 has.
TEXT ·specials(SB), NOSPLIT, $0-16
	MOVQ  block+0(FP), SI
	MOVOU quotes<>(SB), X4
	MOVOU backslashes<>(SB), X5
	XORL  AX, AX
	SPECIAL(0)
	SPECIAL(16)
	SPECIAL(32)
	SPECIAL(48)
	MOVQ  AX, ret+8(FP)
	RET

DATA  quotes<>+0(SB)/8, $0x2222222222222222
DATA  quotes<>+8(SB)/8, $0x2222222222222222
GLOBL quotes<>(SB), RODATA|NOPTR, $16
DATA  backslashes<>+0(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA  backslashes<>+8(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL backslashes<>(SB), RODATA|NOPTR, $16
