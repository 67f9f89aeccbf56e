"""Sequential forward floating search."""

from collections.abc import Callable, Sequence
from functools import cache

Subset = frozenset[str]


def sffs(features: Sequence[str], merit: Callable[[Subset], float]) -> list[str]:
    """The best subset met while growing from no feature to all; of equals, the smallest.

    After each addition, features are dropped for as long as that gives the best subset yet of its size.
    """
    measure = cache(merit)
    best: dict[int, Subset] = {}

    def improves(subset: Subset) -> bool:
        return len(subset) not in best or measure(subset) > measure(best[len(subset)])

    chosen: Subset = frozenset()
    while len(chosen) < len(features):
        chosen = max((chosen | {name} for name in features if name not in chosen), key=measure)
        if improves(chosen):
            best[len(chosen)] = chosen
        while len(chosen) > 2:
            fewer = max((chosen - {name} for name in features if name in chosen), key=measure)
            if not improves(fewer):
                break
            chosen = best[len(fewer)] = fewer
    winner = max((best[size] for size in sorted(best)), key=measure)
    return [name for name in features if name in winner]
