#include "textflag.h"
#include "go_asm.h"

// Each function does the work of its twin in kernels.go. A row is one register.

// func advanceAVX2(older, newer, sum, along []lanes, belows []below, t *groupTerm)
TEXT ·advanceAVX2(SB), NOSPLIT, $0-128
	MOVQ         older_base+0(FP), DI
	MOVQ         older_len+8(FP), CX
	MOVQ         newer_base+24(FP), SI
	MOVQ         sum_base+48(FP), DX
	MOVQ         along_base+72(FP), R8
	MOVQ         belows_base+96(FP), BX
	MOVQ         t+120(FP), AX
	MOVQ         groupTerm_sums(AX), R9
	MOVQ         groupTerm_byAxis(AX), R10
	MOVQ         groupTerm_axes(AX), R11
	VBROADCASTSD groupTerm_weight(AX), Y8
	SHLQ         $5, CX
	XORQ         AX, AX

row:
	VMOVUPD     (SI)(AX*1), Y0
	VMOVUPD     (DX)(AX*1), Y1
	VFMADD231PD Y8, Y0, Y1
	VMOVUPD     Y1, (DX)(AX*1)
	VADDPD      Y0, Y0, Y1
	VSUBPD      (DI)(AX*1), Y1, Y1
	VXORPD      Y2, Y2, Y2
	LEAQ        (BX)(R11*below__size), R15

axis:
	MOVL         below_sum(BX), R12
	IMUL3L       $axisWeights__size, below_weights(BX), R13
	SHLQ         $5, R12
	VMOVUPD      (R9)(R12*1), Y3
	VFMADD231PD  axisWeights_diagonal(R10)(R13*1), Y0, Y1
	VFMADD231PD  axisWeights_leaving(R10)(R13*1), Y3, Y2
	VMULPD       axisWeights_carried(R10)(R13*1), Y3, Y4
	VFMADD231PD  axisWeights_own(R10)(R13*1), Y0, Y4
	VMOVUPD      Y4, (R8)
	ADDQ         $32, R8
	ADDQ         $below__size, BX
	CMPQ         BX, R15
	JNE          axis
	VADDPD       Y2, Y1, Y1
	VMOVUPD      Y1, (DI)(AX*1)
	ADDQ         $32, AX
	CMPQ         AX, CX
	JLT          row
	VZEROUPPER
	RET

// func addMovesAVX2(dst []lanes, moves []move, t *groupTerm)
TEXT ·addMovesAVX2(SB), NOSPLIT, $0-56
	MOVQ   dst_base+0(FP), DI
	MOVQ   dst_len+8(FP), CX
	MOVQ   moves_base+24(FP), BX
	MOVQ   t+48(FP), AX
	MOVQ   groupTerm_sums(AX), SI
	MOVQ   groupTerm_byRoute(AX), DX
	IMUL3Q $move__size, groupTerm_routes(AX), R11

row:
	VMOVUPD (DI), Y0
	VXORPD  Y1, Y1, Y1
	LEAQ    (BX)(R11*1), R12

route:
	MOVL        move_higher(BX), R8
	MOVL        move_lower(BX), R9
	IMUL3L      $routeWeights__size, move_weights(BX), R10
	SHLQ        $5, R8
	SHLQ        $5, R9
	VMOVUPD     (SI)(R8*1), Y2
	VMOVUPD     (SI)(R9*1), Y3
	VFMADD231PD routeWeights_higher(DX)(R10*1), Y2, Y0
	VFMADD231PD routeWeights_lower(DX)(R10*1), Y3, Y1
	ADDQ        $move__size, BX
	CMPQ        BX, R12
	JNE         route
	VADDPD      Y1, Y0, Y0
	VMOVUPD     Y0, (DI)
	ADDQ        $32, DI
	DECQ        CX
	JNZ         row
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

// FED adds to Y0 what migration from one axis brings, at a rate.
#define FED(own, rate) \
	MOVL         (link_from+12*own)(BX), R8                \
	MOVL         (link_from+12*own+4)(BX), R9              \
	MOVL         (link_from+12*own+8)(BX), R10             \
	IMULQ        $pairRow__size, R8                        \
	IMULQ        $pairRow__size, R9                        \
	IMULQ        $pairRow__size, R10                       \
	VBROADCASTSD (link_weights+24*own)(BX), Y1             \
	VBROADCASTSD (link_weights+24*own+8)(BX), Y2           \
	VBROADCASTSD (link_weights+24*own+16)(BX), Y3          \
	VMULPD       (pairRow_legendre+32*own)(SI)(R8*1), Y1, Y1  \
	VFMADD231PD  (pairRow_legendre+32*own)(SI)(R9*1), Y2, Y1  \
	VFMADD231PD  (pairRow_legendre+32*own)(SI)(R10*1), Y3, Y1 \
	VFMADD231PD  rate, Y1, Y0

// SUMMED adds the solution in Y4 to the sum below it on one axis.
#define SUMMED(own) \
	MOVL    (link_from+12*own+8)(R13), R8               \
	IMULQ   $pairRow__size, R8                          \
	VADDPD  (pairRow_legendre+32*own)(SI)(R8*1), Y4, Y0 \
	VMOVUPD Y0, (pairRow_legendre+32*own)(R12)

// func pairStepAVX2(rows []pairRow, links []link, lengths []int32, t *pairTerm)
TEXT ·pairStepAVX2(SB), NOSPLIT, $0-80
	MOVQ         rows_base+0(FP), SI
	MOVQ         SI, DI
	MOVQ         links_base+24(FP), BX
	MOVQ         lengths_base+48(FP), DX
	MOVQ         lengths_len+56(FP), R11
	MOVQ         t+72(FP), AX
	VMOVUPD      pairTerm_rates(AX), Y8
	VMOVUPD      (pairTerm_rates+32)(AX), Y9
	VMOVUPD      pairTerm_time(AX), Y10
	VBROADCASTSD pairTerm_weight(AX), Y11
	VBROADCASTSD pairTerm_twice(AX), Y12

chain:
	MOVL   (DX), CX
	MOVQ   DI, AX
	VXORPD Y4, Y4, Y4

down:
	VBROADCASTSD link_source(BX), Y0
	VFMADD213PD  pairRow_newer(DI), Y10, Y0
	FED(0, Y8)
	FED(1, Y9)
	VMULPD       pairRow_pivot(DI), Y0, Y0
	VFMADD132PD  pairRow_before(DI), Y0, Y4
	VMOVUPD      Y4, pairRow_solved(DI)
	ADDQ         $pairRow__size, DI
	ADDQ         $link__size, BX
	DECL         CX
	JNZ          down
	MOVQ         DI, R12
	MOVQ         BX, R13
	VXORPD       Y4, Y4, Y4

up:
	SUBQ        $pairRow__size, R12
	SUBQ        $link__size, R13
	VMOVUPD     pairRow_solved(R12), Y0
	VFMADD132PD pairRow_after(R12), Y0, Y4
	SUMMED(0)
	SUMMED(1)
	VMOVUPD     pairRow_newer(R12), Y1
	VMOVUPD     pairRow_sum(R12), Y2
	VFMADD231PD Y11, Y1, Y2
	VADDPD      Y4, Y4, Y3
	VSUBPD      Y1, Y3, Y3
	VFMSUB213PD pairRow_older(R12), Y12, Y3
	VMOVUPD     Y2, pairRow_sum(R12)
	VMOVUPD     Y1, pairRow_older(R12)
	VMOVUPD     Y3, pairRow_newer(R12)
	CMPQ        R12, AX
	JHI         up
	ADDQ        $4, DX
	DECQ        R11
	JNZ         chain
	VZEROUPPER
	RET
