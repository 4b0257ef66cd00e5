#include "textflag.h"

// func fourDistancesAVX2(dst, rows, query *float64, stride, width, groups int)
TEXT ·fourDistancesAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ rows+8(FP), SI
	MOVQ query+16(FP), R8
	MOVQ stride+24(FP), DX
	MOVQ width+32(FP), BX
	MOVQ groups+40(FP), CX
	SHLQ $3, BX
	SHLQ $3, DX         // from row to row, in bytes
	LEAQ (DX)(DX*2), R9 // three rows

group:
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	XORQ   AX, AX

columns:
	VMOVUPD     (R8)(AX*1), Y8
	VSUBPD      (SI), Y8, Y4
	VSUBPD      (SI)(DX*1), Y8, Y5
	VSUBPD      (SI)(DX*2), Y8, Y6
	VSUBPD      (SI)(R9*1), Y8, Y7
	VFMADD231PD Y4, Y4, Y0
	VFMADD231PD Y5, Y5, Y1
	VFMADD231PD Y6, Y6, Y2
	VFMADD231PD Y7, Y7, Y3
	ADDQ        $32, SI
	ADDQ        $32, AX
	CMPQ        AX, BX
	JLT         columns

	// Add up each accumulator's lanes as (0+1) + (2+3).
	VHADDPD    Y1, Y0, Y0
	VHADDPD    Y3, Y2, Y2
	VPERM2F128 $0x20, Y2, Y0, Y1
	VPERM2F128 $0x31, Y2, Y0, Y3
	VADDPD     Y3, Y1, Y1
	VMOVUPD    Y1, (DI)
	ADDQ       $32, DI
	SUBQ       BX, SI
	LEAQ       (SI)(DX*4), SI
	DECQ       CX
	JNZ        group
	VZEROUPPER
	RET

// func addBlockAVX2(sums, left, right *float64, stride, down, across, step, depth int)
TEXT ·addBlockAVX2(SB), NOSPLIT, $0-64
	MOVQ    sums+0(FP), DI
	MOVQ    left+8(FP), SI
	MOVQ    right+16(FP), R8
	MOVQ    stride+24(FP), DX
	MOVQ    down+32(FP), AX
	MOVQ    across+40(FP), R10
	MOVQ    step+48(FP), R11
	MOVQ    depth+56(FP), CX
	SHLQ    $3, DX
	SHLQ    $3, AX
	SHLQ    $3, R10
	SHLQ    $3, R11
	LEAQ    (AX)(AX*2), BX // three of left's rows
	LEAQ    (DI)(DX*2), R9 // the block's third line
	VMOVUPD (DI), Y0
	VMOVUPD 32(DI), Y1
	VMOVUPD (DI)(DX*1), Y2
	VMOVUPD 32(DI)(DX*1), Y3
	VMOVUPD (R9), Y4
	VMOVUPD 32(R9), Y5
	VMOVUPD (R9)(DX*1), Y6
	VMOVUPD 32(R9)(DX*1), Y7

row:
	VMOVUPD      (R8), Y8
	VMOVUPD      32(R8), Y9
	VBROADCASTSD (SI), Y10
	VBROADCASTSD (SI)(AX*1), Y11
	VBROADCASTSD (SI)(AX*2), Y12
	VBROADCASTSD (SI)(BX*1), Y13
	VFMADD231PD  Y8, Y10, Y0
	VFMADD231PD  Y9, Y10, Y1
	VFMADD231PD  Y8, Y11, Y2
	VFMADD231PD  Y9, Y11, Y3
	VFMADD231PD  Y8, Y12, Y4
	VFMADD231PD  Y9, Y12, Y5
	VFMADD231PD  Y8, Y13, Y6
	VFMADD231PD  Y9, Y13, Y7
	ADDQ         R10, SI
	ADDQ         R11, R8
	DECQ         CX
	JNZ          row

	VMOVUPD Y0, (DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, (DI)(DX*1)
	VMOVUPD Y3, 32(DI)(DX*1)
	VMOVUPD Y4, (R9)
	VMOVUPD Y5, 32(R9)
	VMOVUPD Y6, (R9)(DX*1)
	VMOVUPD Y7, 32(R9)(DX*1)
	VZEROUPPER
	RET
