"""What there is to try: the options of -optimize, and explicit tiles for the op that does the most work."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, permutations
from typing import Any

from pyopt.analysis.contraction import MatrixProduct, match_matrix_product
from pyopt.passes.optimize import flag
from pyopt.target.machine import Machine
from pyopt.target.threads import available_threads
from pyopt.target.tile_sizes import cache_blocks, register_tile, tile_levels
from pyopt.tuning.work import Work

Point = Mapping[str, Any]  # a value for each knob
SIZES = (1, 2, 4, 8, 16, 32, 64)
MOST_ORDERS = 24


class SearchSpace:
    """Knobs, each with its values from the planner's choice to the least promising. `spell` gives a point's flags."""

    def __init__(self, knobs: Mapping[str, Sequence[Any]], spell: Callable[[Point], str]) -> None:
        self.knobs, self.spell = knobs, spell
        self.tried: dict[str, Point] = {}  # by flags
        self.turns: Counter[tuple[str, Any]] = Counter()

    def best(self, seconds: Mapping[str, float]) -> float:
        return min((seconds.get(flags, math.inf) for flags in self.tried), default=math.inf)

    def propose(self, seconds: Mapping[str, float]) -> str | None:
        """New flags: the fastest point so far, with one knob turned to the value that has had the fewest turns."""
        if not self.tried:
            return self._take({knob: values[0] for knob, values in self.knobs.items()})
        ranks = {(knob, value): rank for knob, values in self.knobs.items() for rank, value in enumerate(values)}
        for flags in sorted(self.tried, key=lambda flags: seconds.get(flags, math.inf)):
            for knob, value in sorted(ranks, key=lambda turn: (self.turns[turn], ranks[turn])):
                if self.spell(point := {**self.tried[flags], knob: value}) not in self.tried:
                    self.turns[knob, value] += 1
                    return self._take(point)
        return None

    def _take(self, point: Point) -> str:
        self.tried[flags := self.spell(point)] = point
        return flags


def spaces_for(work: Sequence[Work], machine: Machine) -> list[SearchSpace]:
    """The first starts at plain -optimize."""
    heaviest = max(work, key=lambda each: (each.operations, each.iterations), default=None)
    products = [(each, product) for each in work if (product := match_matrix_product(each.op))]
    knobs = _product_knobs(*max(products, key=lambda pair: pair[0].iterations), machine) if products else {}
    threads = available_threads()
    spaces = [SearchSpace({**knobs, "threads": [0, *sorted({threads // 2, 1} - {0, threads})]}, _spell_optimize)]
    if heaviest and heaviest.iterations > 1:
        spaces.append(_explicit_tiles(heaviest, machine, is_alone=all(each.op is heaviest.op for each in work)))
    return spaces


def _commas(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def _around(model: int, sizes: Iterable[int], extent: int) -> list[int]:
    """The sizes that give other tiles than the model's does, nearest first. One of them may cover the extent."""
    others = {min(size, extent) for size in sizes} - {min(model, extent), 0}
    return sorted(others, key=lambda size: (abs(math.log(size / model)), size))


def _product_knobs(work: Work, product: MatrixProduct, machine: Machine) -> dict[str, Sequence[Any]]:
    model, extents = register_tile(product, machine), work.extents
    lanes = machine.lanes(product.contraction.output.type.element.width)
    shapes = [
        (rows, vectors)
        for vectors in (1, 2, 4, 8)
        for rows in (2, 3, 4, 5, 6, 8, 10, 12, 14)
        if (rows + 1) * vectors < machine.registers and (rows, vectors * lanes) != (model.rows, model.columns)
        if rows <= extents[product.row] and (vectors - 1) * lanes < extents[product.column]
    ]
    shapes.sort(key=lambda shape: sum(shape) / math.prod(shape))  # loads for each multiply-add
    blocks = cache_blocks(product, product.op.static_extents, machine, model)
    depth, width = math.prod(blocks[loop] for loop in product.contraction.reductions), blocks[product.column]
    whole_depth = math.prod(extents[loop] for loop in product.contraction.reductions)
    return {
        "registers": [(0, 0), *shapes],
        "depth": [0, *_around(depth, (32 * size for size in SIZES), whole_depth)],
        "width": [0, *_around(width, (model.columns * size for size in SIZES), extents[product.column])],
        "order": ["", "columns"],
    }


def _spell_optimize(point: Point) -> str:
    options = dict(point)
    rows, vectors = options.pop("registers", (0, 0))
    return flag("optimize", rows=rows, vectors=vectors, **options)


def _explicit_tiles(work: Work, machine: Machine, is_alone: bool) -> SearchSpace:
    """Perhaps blocks for the cache, then vectorized tiles. Any other ops are left to -optimize."""
    op, loops = work.op, range(len(work.extents))
    knobs: dict[str, Sequence[Any]] = {}
    for loop, model, extent in zip(loops, tile_levels(op, machine)[-1], work.extents, strict=True):
        knobs[f"loop {loop}"] = [min(model, extent), *_around(model, SIZES, extent)]
    knobs["order"] = ["", *map(_commas, islice(permutations(loops), 1, MOST_ORDERS))]
    knobs["block"] = [0, *(size for size in (64, 128, 256) if size < max(work.extents) and len(loops) > 1)]
    knobs["peel"] = ["true", ""]

    def spell(point: Point) -> str:
        only, sizes = "" if is_alone else op.name, [point[f"loop {loop}"] for loop in loops]
        blocks = [point["block"] if point["block"] < extent else 0 for extent in work.extents]
        has_remainder = any(not n or n % size for n, size in zip(op.static_extents, sizes, strict=True) if size > 1)
        peel = has_remainder and point["peel"]
        flags = [flag("tile", sizes=_commas(blocks), op=only)] if any(blocks) else []
        flags += [flag("tile", sizes=_commas(sizes), interchange=point["order"], peel=peel, op=only), "-vectorize"]
        return " ".join(flags if is_alone else [*flags, "-optimize"])

    return SearchSpace(knobs, spell)
