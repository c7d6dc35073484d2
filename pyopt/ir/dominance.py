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


def dominance_frontiers(tree: dict[Block, list[Block]]) -> dict[Block, dict[Block, None]]:
    """For each block of a dominator tree, the ordered set of blocks where a path through it first meets another."""
    parents = {child: block for block, children in tree.items() for child in children}
    frontiers: dict[Block, dict[Block, None]] = {block: {} for block in tree}
    for block in tree:
        for meeting in successors(block):
            runner = block
            while runner is not parents[meeting] and meeting not in frontiers[runner]:
                frontiers[runner][meeting] = None
                runner = parents[runner]
    return frontiers
