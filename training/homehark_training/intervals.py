"""How sure a counted figure is."""

from scipy.stats import binomtest


def share(count: int, total: int, decimals: int = 0) -> str:
    """With its 95% Wilson interval."""
    low, high = binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return f"{count} of {total}, {count / total:.1%} ({low:.{decimals}%} to {high:.{decimals}%})"
