"""The worked example of docs/fusion.md: print its table and draw its plots.

python benchmarks/lab_example.py [PLOT]
"""

import sys
from pathlib import Path

from siftwell.fusion import average_precision, crossings, fuse, sweep
from siftwell.fusion.output.plots import plot_sweep

L1, L2, RELEVANT = list("ABCDE"), list("BCDEA"), ["B", "C"]
CASES = {
    "L1 alone": L1,
    "L2 alone": L2,
    "both, k = 0": fuse([L1, L2], k=0, exact=True),
    "both, k = 60": fuse([L1, L2], exact=True),
    "the top 2 of each, k = 60": fuse([L1, L2], depth=2, exact=True),
    "four copies of L1, and L2, k = 60": fuse([L1] * 4 + [L2], exact=True),
    "the same, the copies as one family": fuse([L1] * 4 + [L2], families=[range(4)], exact=True),
}


def spell(score):
    return str(score) if score.denominator < 100 else f"{float(score):.9f}".lstrip("0")


def main(plot="fusion-example.png"):
    print("| input | order | scores | AP |\n|---|---|---|---|")
    for name, case in CASES.items():
        scores = ", ".join(f"{doc} {spell(score)}" for doc, score in sorted(getattr(case, "scores", {}).items()))
        order = " ".join(getattr(case, "order", case))
        print(f"| {name} | {order} | {scores} | {average_precision(case, RELEVANT, exact=True)} |")
    (_, first), (k, second) = crossings([L1, L2], "A", "C")
    print(f"\n{first} leads {second} until k = {k:.4f}.")
    plot_sweep(sweep(RELEVANT, {"L1": L1, "L2": L2}, depths=range(1, 6), pair=("A", "C")), Path(plot))


if __name__ == "__main__":
    main(*sys.argv[1:])
