"""Turns pytest-benchmark's results into tables and a chart."""

from dataclasses import dataclass

import matplotlib as mpl
from matplotlib.figure import Figure


@dataclass
class Timing:
    contender: str
    seconds: float
    error: float
    accurate: bool


@dataclass
class Comparison:
    case: str
    target: float
    ours: Timing
    peers: list[Timing]

    @property
    def rival(self):
        """The fastest peer that got the answer right."""
        return min((peer for peer in self.peers if peer.accurate), key=lambda peer: peer.seconds)

    @property
    def ratio(self):
        return self.rival.seconds / self.ours.seconds


def comparisons(results):
    cases = {}
    for result in results["benchmarks"]:
        info = result["extra_info"]
        timing = Timing(info["contender"], result["stats"]["min"], info["error"], info["accurate"])
        cases.setdefault((info["case"], info["target"]), {})[timing.contender] = timing
    return [
        Comparison(*key, timings.pop("snapline"), list(timings.values()))
        for key, timings in cases.items()
        if "snapline" in timings and sum(timing.accurate for timing in timings.values()) > 1
    ]


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def markdown(header, rows):
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def summary_table(compared):
    header = ["Case", "snapline", "Error", "Fastest accurate peer", "Ratio", "Target"]
    rows = [
        [
            each.case,
            duration(each.ours.seconds),
            f"{each.ours.error:.0e}",
            f"{each.rival.contender}, {duration(each.rival.seconds)}",
            f"{each.ratio:.2f}",
            f"{each.target:g}{'' if each.ratio >= each.target else ', missed'}",
        ]
        for each in compared
    ]
    return markdown(header, rows)


def peer_table(compared):
    rows = [
        [
            "" if index else each.case,
            peer.contender,
            duration(peer.seconds),
            f"{peer.error:.0e}{'' if peer.accurate else ', wrong'}",
            f"{peer.seconds / each.ours.seconds:.1f}",
        ]
        for each in compared
        for index, peer in enumerate(each.peers)
    ]
    return markdown(["Case", "Peer", "Time", "Error", "Ratio"], rows)


@mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "snapline", "font.size": 9})
def draw_chart(compared, path):
    figure = Figure(figsize=(7.5, 0.8 + 0.25 * len(compared)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([each.case for each in compared], [each.ratio for each in compared])
    labels = [f"{each.ratio:.1f}x {each.rival.contender}" for each in compared]
    axes.bar_label(bars, labels, padding=3, bbox={"color": "white", "pad": 0})
    axes.axvline(1, color="black", linewidth=0.8, zorder=0)
    axes.set_xlabel("Speed, as a multiple of the fastest peer that gets the answer right")
    axes.margins(x=0.3, y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})
