#include "textflag.h"
#include "go_asm.h"

// Each function does the work of its twin in kernels.go. A row is one register.

DATA two<>+0(SB)/8, $2.0
GLOBL two<>(SB), RODATA|NOPTR, $8

// func advanceAVX2(older, newer, diagonal, sum []lanes, weight, scale float64)
TEXT ·advanceAVX2(SB), NOSPLIT, $0-112
	MOVQ         older_base+0(FP), DI
	MOVQ         older_len+8(FP), CX
	MOVQ         newer_base+24(FP), SI
	MOVQ         diagonal_base+48(FP), DX
	MOVQ         sum_base+72(FP), BX
	VBROADCASTSD weight+96(FP), Y4
	VBROADCASTSD scale+104(FP), Y5
	VBROADCASTSD two<>(SB), Y6
	SHLQ         $5, CX
	XORQ         AX, AX
	JMP          test

row:
	VMOVUPD     (SI)(AX*1), Y0
	VMOVUPD     (BX)(AX*1), Y1
	VMOVUPD     (DX)(AX*1), Y2
	VFMADD231PD Y4, Y0, Y1
	VFMADD213PD Y6, Y5, Y2
	VFMSUB213PD (DI)(AX*1), Y0, Y2
	VMOVUPD     Y1, (BX)(AX*1)
	VMOVUPD     Y2, (DI)(AX*1)
	ADDQ        $32, AX

test:
	CMPQ AX, CX
	JLT  row
	VZEROUPPER
	RET

// func sumAlongAVX2(dst, src []lanes, below []int32)
TEXT ·sumAlongAVX2(SB), NOSPLIT, $0-72
	MOVQ    dst_base+0(FP), DI
	MOVQ    src_base+24(FP), SI
	MOVQ    below_base+48(FP), BX
	MOVQ    below_len+56(FP), CX
	VXORPD  Y0, Y0, Y0
	VMOVUPD Y0, (DI)
	XORQ    AX, AX
	JMP     test

row:
	MOVL    (BX), DX
	SHLQ    $5, DX
	VMOVUPD (SI)(AX*1), Y0
	VADDPD  (DI)(DX*1), Y0, Y0
	VMOVUPD Y0, (DI)(AX*1)
	ADDQ    $32, AX
	ADDQ    $4, BX

test:
	SUBQ $1, CX
	JGE  row
	VZEROUPPER
	RET

// func addTermsAVX2(dst, src []lanes, terms []term, rate *lanes)
TEXT ·addTermsAVX2(SB), NOSPLIT, $0-80
	MOVQ    dst_base+0(FP), DI
	MOVQ    src_base+24(FP), SI
	MOVQ    terms_base+48(FP), BX
	MOVQ    terms_len+56(FP), CX
	MOVQ    rate+72(FP), AX
	VMOVUPD (AX), Y4
	JMP     test

next:
	MOVL         term_row(BX), AX
	MOVL         term_from(BX), R8
	MOVL         (term_from+4)(BX), R9
	MOVL         (term_from+8)(BX), R10
	SHLQ         $5, AX
	SHLQ         $5, R8
	SHLQ         $5, R9
	SHLQ         $5, R10
	VBROADCASTSD term_weights(BX), Y0
	VBROADCASTSD (term_weights+8)(BX), Y1
	VBROADCASTSD (term_weights+16)(BX), Y2
	VMULPD       (SI)(R8*1), Y0, Y0
	VFMADD231PD  (SI)(R9*1), Y1, Y0
	VFMADD231PD  (SI)(R10*1), Y2, Y0
	VFMADD213PD  (DI)(AX*1), Y4, Y0
	VMOVUPD      Y0, (DI)(AX*1)
	ADDQ         $term__size, BX

test:
	SUBQ $1, CX
	JGE  next
	VZEROUPPER
	RET

// func addSourceAVX2(dst []lanes, terms []term, rate *lanes)
TEXT ·addSourceAVX2(SB), NOSPLIT, $0-56
	MOVQ    dst_base+0(FP), DI
	MOVQ    terms_base+24(FP), BX
	MOVQ    terms_len+32(FP), CX
	MOVQ    rate+48(FP), AX
	VMOVUPD (AX), Y4
	JMP     test

next:
	MOVL         term_row(BX), AX
	SHLQ         $5, AX
	VBROADCASTSD term_weights(BX), Y0
	VFMADD213PD  (DI)(AX*1), Y4, Y0
	VMOVUPD      Y0, (DI)(AX*1)
	ADDQ         $term__size, BX

test:
	SUBQ $1, CX
	JGE  next
	VZEROUPPER
	RET

// func toCountsAVX2(dst, src []lanes, matrix []float64, n, lines int)
TEXT ·toCountsAVX2(SB), NOSPLIT, $0-88
	MOVQ  dst_base+0(FP), DI
	MOVQ  src_base+24(FP), SI
	MOVQ  n+72(FP), R8
	MOVQ  lines+80(FP), CX
	MOVQ  CX, R9
	SHLQ  $5, R9             // from count to count in dst, in bytes
	MOVQ  R9, R10
	IMULQ R8, R10            // from the first count to the last

line:
	MOVQ matrix_base+48(FP), BX
	MOVQ DI, R11
	LEAQ (DI)(R10*1), R12

count:
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	MOVQ   SI, AX
	MOVQ   R8, DX

degrees:
	VBROADCASTSD (BX), Y2
	VBROADCASTSD 8(BX), Y3
	VFMADD231PD  (AX), Y2, Y0
	VFMADD231PD  32(AX), Y3, Y1
	ADDQ         $16, BX
	ADDQ         $64, AX
	SUBQ         $2, DX
	JGT          degrees
	JLT          store
	VBROADCASTSD (BX), Y2
	VFMADD231PD  (AX), Y2, Y0
	ADDQ         $8, BX
	ADDQ         $32, AX

store:
	VSUBPD  Y1, Y0, Y2
	VADDPD  Y1, Y0, Y0
	VMOVUPD Y2, (R12)
	VMOVUPD Y0, (R11)
	ADDQ    R9, R11
	SUBQ    R9, R12
	CMPQ    R11, R12
	JLS     count
	MOVQ    AX, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     line
	VZEROUPPER
	RET
