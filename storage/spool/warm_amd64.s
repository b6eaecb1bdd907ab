//go:build !purego

#include "textflag.h"

// func Warm(data []byte)
TEXT ·Warm(SB), NOSPLIT, $0-24
	MOVQ    data_base+0(FP), SI
	MOVQ    data_len+8(FP), CX
	MOVL    $32768, AX
	CMPQ    CX, AX
	CMOVQHI AX, CX
	ADDQ    SI, CX

line:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JB         line
	RET
