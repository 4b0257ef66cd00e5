"""A de novo assembly, by the rules of Stacks 2, of loci whose haplotypes are known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Assembler:
    """Its limits on mismatches, and what becomes of the loci that they split."""

    within: int  # ustacks -M: between an individual's two alleles
    between: int  # cstacks -n: between an allele and any in the catalogue
    presence: float = 0  # populations -r, with -p 2: the share of each population that a locus must have
    one_to_one: bool = False  # an individual with two loci of its own in one of the catalogue has no call there


def pieces(haplotypes: NDArray[np.int8], present: NDArray[np.bool_], assembler: Assembler) -> list[NDArray[np.bool_]]:
    """Return the haplotypes in each locus of the catalogue that one true locus, of bases by haplotypes, becomes."""
    varying = haplotypes[haplotypes.any(axis=1)]
    if len(varying) <= min(assembler.within, assembler.between):
        return [present]
    distances = (varying[:, :, None] != varying[:, None, :]).sum(axis=0)
    first = np.arange(0, len(present), 2)
    merged = distances[first, first + 1] <= assembler.within
    linked = distances <= assembler.between
    linked[first, first + 1] = linked[first + 1, first] = merged | linked[first, first + 1]
    linked &= present[:, None] & present
    # An allele that matches two loci of the catalogue joins them, so the order of the samples does not matter.
    while not np.array_equal(wider := linked.astype(np.float32) @ linked > 0, linked):
        linked = wider
    found = list(np.unique(linked[present], axis=0))
    if assembler.one_to_one:
        found = [piece & ~np.repeat(piece[first] & piece[first + 1] & ~merged, 2) for piece in found]
    return found


def assemble(
    states: NDArray[np.int8], present: NDArray[np.bool_], assembler: Assembler
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return the true locus of each assembled one, and its haplotypes. The two populations are of one size."""
    origins, members = [], []
    for locus, haplotypes in enumerate(states):
        for piece in pieces(haplotypes, present[locus].ravel(), assembler):
            called = piece.reshape(2, -1, 2).any(axis=2)
            if called.any() and called.mean(axis=1).min() >= assembler.presence:
                origins.append(locus)
                members.append(piece.reshape(-1, 2))
    return np.array(origins), np.array(members)
