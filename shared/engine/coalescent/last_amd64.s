#include "go_asm.h"
#include "textflag.h"

// DI: the workspace. SI: the lineages. R8: their number. R9: their span. R10: the random stream's counter.
// R11: the next edit. R15: the middle of fromLane. Y0 to Y3: each lineage's end, in units. X8: 2⁵³. X9: odds. X10: bar.

// The fields of a random.Stream, and of the embedded tracker.
#define COUNTER Workspace_rng(DI)
#define SALT (Workspace_rng+8)(DI)
#define EDITS (Workspace_tracker+tracker_edits)(DI)
#define EDITS_LEN (Workspace_tracker+tracker_edits+8)(DI)
#define IDS (Workspace_tracker+tracker_ids)(DI)
#define UNTIL_PRUNE (Workspace_tracker+tracker_untilPrune)(DI)
#define BAR (Workspace_tracker+tracker_bar)(DI)
#define ODDS (Workspace_tracker+tracker_odds)(DI)
#define MUTATIONS_LEN (Workspace_mutations+8)(DI)

// The frame. The ends are copied to just after STARTS, whose first lane is 0.
#define INCREMENT 0(SP)
#define LAST_EDIT 8(SP)
#define STARTS 30

// RANDOM is random.Stream.Uint64. It overwrites DX.
#define RANDOM(to) \
	ADDQ  INCREMENT, R10 \
	MOVQ  SALT, DX       \
	XORQ  R10, DX        \
	MULXQ R10, to, DX    \
	XORQ  DX, to

// LENGTHEN adds some units to a lineage, and so to every end from its own on. It overwrites lane.
#define LENGTHEN(lane, units) \
	VMOVD        units, X4                \
	NEGQ         lane                     \
	VPBROADCASTW X4, Y4                   \
	VPAND        (R15)(lane*2), Y4, Y5    \
	VPADDW       Y5, Y0, Y0               \
	VPAND        32(R15)(lane*2), Y4, Y5  \
	VPADDW       Y5, Y1, Y1               \
	VPAND        64(R15)(lane*2), Y4, Y5  \
	VPADDW       Y5, Y2, Y2               \
	VPAND        96(R15)(lane*2), Y4, Y5  \
	VPADDW       Y5, Y3, Y3

// ADDRESS finds a lineage, of 24 bytes.
#define ADDRESS(index, to) \
	LEAQ (index)(index*2), to \
	LEAQ (SI)(to*8), to

// func trackFewAVX2(w *Workspace, d *deme, mutation uint64, edits int, ones *uint16)
TEXT ·trackFewAVX2(SB), NOSPLIT, $160-40
	MOVQ   w+0(FP), DI
	MOVQ   d+8(FP), AX
	MOVQ   deme_lineages(AX), SI
	MOVQ   deme_k(AX), R8
	MOVQ   deme_span(AX), R9
	MOVQ   COUNTER, R10
	MOVQ   EDITS_LEN, R11
	IMUL3Q $edit__size, R11, R11
	ADDQ   EDITS, R11
	MOVQ   edits+24(FP), AX
	IMUL3Q $edit__size, AX, AX
	ADDQ   R11, AX
	MOVQ   AX, LAST_EDIT
	MOVQ   $0xa0761d6478bd642f, AX
	MOVQ   AX, INCREMENT
	MOVW   $0, STARTS(SP)
	MOVQ   ones+32(FP), R15
	MOVQ   $0x4340000000000000, AX
	VMOVQ  AX, X8
	VMOVSD ODDS, X9
	VMOVSD BAR, X10
	VPXOR  Y0, Y0, Y0
	VPXOR  Y1, Y1, Y1
	VPXOR  Y2, Y2, Y2
	VPXOR  Y3, Y3, Y3
	XORL   CX, CX

measure:
	ADDRESS(CX, R13)
	MOVL lineage_hi(R13), AX
	SUBL lineage_lo(R13), AX
	SHRL $const_unitShift, AX
	INCL AX
	MOVQ CX, BX
	LENGTHEN(BX, AX)
	INCQ CX
	CMPQ CX, R8
	JLT  measure

event:
	CMPQ       R11, LAST_EDIT
	JAE        done
	LEAQ       -1(R8), AX
	IMULQ      R8, AX
	VCVTSI2SDQ AX, X8, X6
	VMULSD     X10, X6, X6
	VCVTTSD2SIQ X6, R12      // One too large becomes 2⁶³, which no span passes.
	RANDOM(AX)
	SHRQ       $11, AX
	VCVTSI2SDQ AX, X8, X6
	VSUBSD     X6, X8, X7
	VMULSD     X9, X6, X6
	VDIVSD     X6, X7, X10
	RANDOM(R13)
	CMPQ       R9, R12
	JHI        hit

	// Lineage BX is replaced by the last, and joins lineage CX.
	MOVQ  R13, DX
	MULXQ R8, DX, BX
	DECQ  R8
	MULXQ R8, AX, CX
	ADDRESS(BX, R13)
	ADDRESS(R8, R14)
	MOVL  lineage_lo(R13), R12
	MOVL  lineage_hi(R13), DX
	MOVL  lineage_id(R13), AX
	MOVL  AX, edit_dst(R11)
	MOVL  lineage_id(R14), AX
	MOVL  AX, lineage_id(R13)
	VMOVQ lineage_bins(R13), X6
	MOVQ  lineage_bins(R14), AX
	MOVQ  AX, lineage_bins(R13)
	MOVL  lineage_lo(R14), AX
	MOVL  lineage_hi(R14), R14
	MOVL  AX, lineage_lo(R13)
	MOVL  R14, lineage_hi(R13)
	ADDRESS(CX, R13)
	SUBL  AX, R14
	SHRL  $const_unitShift, R14
	MOVL  DX, AX
	SUBL  R12, AX
	SUBQ  AX, R9
	SHRL  $const_unitShift, AX
	NEGL  AX
	ADDL  R14, AX
	LENGTHEN(BX, AX)
	MOVL  lineage_lo(R13), AX
	MOVL  lineage_hi(R13), BX
	CMPL  AX, R12
	CMOVLCS AX, R12
	CMPL  BX, DX
	CMOVLHI BX, DX
	MOVL  R12, lineage_lo(R13)
	MOVL  DX, lineage_hi(R13)
	SUBL  AX, BX
	SUBL  R12, DX
	SUBQ  BX, R9
	ADDQ  DX, R9
	SHRL  $const_unitShift, BX
	SHRL  $const_unitShift, DX
	SUBL  BX, DX
	LENGTHEN(CX, DX)
	NOTL  R14
	MOVQ  R8, BX
	LENGTHEN(BX, R14)
	VMOVQ X6, AX
	ORQ   AX, lineage_bins(R13)
	MOVL  lineage_id(R13), AX
	MOVQ  AX, edit_src(R11)  // and a cut of 0
	ADDQ  $edit__size, R11
	DECQ  UNTIL_PRUNE
	JLE   done
	CMPQ  R8, $1
	JGT   event
	JMP   done

again:
	RANDOM(R13)

hit:
	// The point R12 lies in lineage BX, as so many ends are not past it. It becomes a point of the axis.
	MOVQ         R9, DX
	SHRQ         $const_unitShift, DX
	ADDQ         R8, DX
	SHLQ         $const_unitShift, DX
	MULXQ        R13, AX, R12
	RORXQ        $const_unitShift, R12, AX
	VMOVD        AX, X4
	VPBROADCASTW X4, Y4
	VPCMPGTW     Y4, Y0, Y5
	VPCMPGTW     Y4, Y1, Y6
	VPACKSSWB    Y6, Y5, Y5
	VPMOVMSKB    Y5, AX
	VPCMPGTW     Y4, Y2, Y5
	VPCMPGTW     Y4, Y3, Y6
	VPACKSSWB    Y6, Y5, Y5
	VPMOVMSKB    Y5, CX
	VMOVDQU      Y0, (STARTS+2)(SP)
	VMOVDQU      Y1, (STARTS+34)(SP)
	VMOVDQU      Y2, (STARTS+66)(SP)
	VMOVDQU      Y3, (STARTS+98)(SP)
	RANDOM(R14)
	POPCNTL      AX, AX
	POPCNTL      CX, CX
	MOVL         $const_fewLineages, BX
	SUBL         AX, BX
	SUBL         CX, BX
	CMPQ         BX, R8
	JGE          again
	ADDRESS(BX, R13)
	MOVWQZX      STARTS(SP)(BX*2), AX
	SHLQ         $const_unitShift, AX
	MOVL         lineage_lo(R13), CX
	ADDQ         CX, R12
	SUBQ         AX, R12
	CMPL         R12, lineage_hi(R13)
	JAE          again
	MOVL         lineage_id(R13), AX
	MOVL         AX, edit_dst(R11)
	MOVL         R12, edit_cut(R11)
	MOVL         R12, CX
	SHRL         $const_binShift, CX
	SHRQ         $32, R14
	CMPQ         R14, mutation+16(FP)
	JAE          recombine

	// The mutation is written down in any case, and counts if the lineage holds its bin.
	MOVL  AX, edit_src(R11)
	SHRXQ CX, lineage_bins(R13), CX
	ANDL  $1, CX
	MOVQ  Workspace_mutations(DI), AX
	MOVQ  MUTATIONS_LEN, DX
	MOVL  R12, (AX)(DX*4)
	ADDQ  CX, MUTATIONS_LEN
	LEAQ  (CX)(CX*2), CX
	LEAQ  (R11)(CX*4), R11
	JMP   event

recombine:
	// The left side keeps the bins in DX and ends at AX. The right side has those in CX and starts at R12.
	ADDRESS(R8, R14)
	MOVQ    lineage_bins(R13), AX
	LEAL    1(CX), DX
	BZHIQ   DX, AX, DX
	BZHIQ   CX, AX, CX
	XORQ    AX, CX
	MOVQ    DX, lineage_bins(R13)
	MOVQ    CX, lineage_bins(R14)
	ORQ     $1, DX
	LZCNTQ  DX, DX
	MOVL    $64, AX
	SUBL    DX, AX
	SHLL    $const_binShift, AX
	CMPL    R12, AX
	CMOVLCS R12, AX
	BTSQ    $63, CX
	TZCNTQ  CX, CX
	SHLL    $const_binShift, CX
	CMPL    CX, R12
	CMOVLHI CX, R12
	ADDQ    AX, R9
	SUBQ    R12, R9
	MOVL    lineage_hi(R13), DX
	MOVL    AX, lineage_hi(R13)
	MOVL    R12, lineage_lo(R14)
	MOVL    DX, lineage_hi(R14)
	MOVL    DX, CX
	SUBL    lineage_lo(R13), CX
	SUBL    lineage_lo(R13), AX
	SHRL    $const_unitShift, CX
	SHRL    $const_unitShift, AX
	SUBL    CX, AX
	LENGTHEN(BX, AX)
	SUBL    R12, DX
	SHRL    $const_unitShift, DX
	INCL    DX
	MOVQ    R8, BX
	LENGTHEN(BX, DX)
	MOVQ    IDS, AX
	MOVL    AX, lineage_id(R14)
	MOVL    AX, edit_src(R11)
	INCQ    IDS
	ADDQ    $edit__size, R11
	INCQ    R8
	CMPQ    R8, $const_fewLineages
	JLT     event

done:
	MOVQ   d+8(FP), BX
	MOVQ   R8, AX
	SUBQ   deme_k(BX), AX
	ADDQ   AX, Workspace_lineages(DI)
	MOVQ   R8, deme_k(BX)
	MOVQ   R9, deme_span(BX)
	MOVQ   R10, COUNTER
	VMOVSD X10, BAR
	MOVQ   R11, AX
	SUBQ   EDITS, AX
	XORL   DX, DX
	MOVL   $edit__size, CX
	DIVL   CX
	MOVQ   AX, EDITS_LEN
	VZEROUPPER
	RET
