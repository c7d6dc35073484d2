"""Which blocks of a region lie on every path to which others."""

from __future__ import annotations

from pyopt.ir.graph import Block, Region


def successors(block: Block) -> list[Block]:
    return block.last.successors if block.last else []


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each before those that it dominates."""
    order, seen, path = [], {region.entry}, [(region.entry, iter(successors(region.entry)))]
    while path:
        block, rest = path[-1]
        if unseen := next((successor for successor in rest if successor not in seen), None):
            seen.add(unseen)
            path.append((unseen, iter(successors(unseen))))
        else:
            order.append(block)
            path.pop()
    return order[::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, those that it dominates immediately (Cooper, Harvey and Kennedy's iteration)."""
    order = reverse_postorder(region)
    number = {block: at for at, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for block in order:
        for successor in successors(block):
            predecessors[number[successor]].append(number[block])
    parent, changed = {0: 0}, True
    while changed:
        changed = False
        for at in range(1, len(order)):
            common, *others = (p for p in predecessors[at] if p in parent)
            for other in others:
                while common != other:
                    common, other = (parent[common], other) if common > other else (common, parent[other])
            changed |= parent.get(at) != common
            parent[at] = common
    children: dict[Block, list[Block]] = {block: [] for block in order}
    for at in range(1, len(order)):
        children[order[parent[at]]].append(order[at])
    return children


def immediate_dominators(region: Region) -> dict[Block, Block]:
    """For each reachable block but the entry, its parent in the dominator tree."""
    return {child: block for block, children in dominator_tree(region).items() for child in children}


def blocks_in_loops(region: Region) -> set[Block]:
    """The blocks that may run more than once: those from the target of a backward branch up to that branch."""
    order = reverse_postorder(region)
    number = {block: at for at, block in enumerate(order)}
    found, earliest = set(), len(order)
    for block in reversed(order):
        earliest = min([earliest, *(number[successor] for successor in successors(block))])
        if earliest <= number[block]:
            found.add(block)
    return found


def dominance_frontiers(region: Region) -> dict[Block, dict[Block, None]]:
    """For each reachable block, the ordered set of blocks where a path through it first meets another."""
    parents = immediate_dominators(region)
    frontiers: dict[Block, dict[Block, None]] = {block: {} for block in (region.entry, *parents)}
    for block in frontiers:
        for meeting in successors(block):
            runner = block
            while runner is not parents[meeting] and meeting not in frontiers[runner]:
                frontiers[runner][meeting] = None
                runner = parents[runner]
    return frontiers
