"""Results as Markdown."""

from timing.bench import Result

HEAD = "| job | laso | usual peer | ratio | fastest other peer | ratio |\n|---|---|---|--:|---|--:|"
NEAR = 0.5  # points of accuracy
AIM = 2


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 0.1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    value = seconds * scale
    return f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f} {unit}"


def times(ratio: float) -> str:
    """A ratio short of the aim is in bold."""
    text = f"{ratio:.1g}×" if ratio < 0.1 else f"{ratio:.{ratio < 10:d}f}×"
    return f"**{text}**" if ratio < AIM else text


def cell(result: Result) -> str:
    score = [] if result.score is None else [f"{result.score:.1f}"]
    return " · ".join([duration(result.seconds), *score, f"{result.mebibytes:.0f} MiB"])


def rivals(ours: Result, peers: list[Result]) -> list[Result]:
    """The fastest peer, and the fastest of about laso's accuracy or else the most accurate."""
    peers = sorted(peers, key=lambda peer: peer.seconds)
    if ours.score is None:
        return peers[:1]
    enough = min(ours.score - NEAR, max(peer.score for peer in peers))
    return [*dict.fromkeys([peers[0], next(peer for peer in peers if peer.score >= enough)])]


def line(title: str, ours: Result, *peers: Result) -> str:
    """Another peer is shown if it beats the usual one."""
    others = [peer for peer in rivals(ours, [*peers]) if peer != peers[0]] if peers else []
    cells = [title, cell(ours)]
    for shown in peers[:1], others:
        ratios = [peer.seconds / ours.seconds for peer in shown]
        cells += [
            "<br>".join(f"{peer.name.partition(':')[0]}: {cell(peer)}" for peer in shown),
            "<br>".join(map(times, ratios)),
        ]
    cells[2] = cells[2] or "none has it"
    return f"| {' | '.join(cells)} |"


def summary(rows: list[list[Result]]) -> str:
    """How many rows reach the aim, and how many are lost."""
    ratios = [[peer.seconds / ours.seconds for peer in peers] for ours, *peers in rows if peers]

    def counts(picked: list[float]) -> str:
        wins, losses = sum(x >= AIM for x in picked), sum(x < 1 for x in picked)
        return f"at least {AIM}× as fast in {wins} and slower in {losses}"

    return (
        f"{len(ratios)} rows have a peer. Against the usual one, laso is "
        f"{counts([x[0] for x in ratios])}.\n"
        f"Against the fastest, whatever its accuracy, it is {counts([*map(min, ratios)])}."
    )
