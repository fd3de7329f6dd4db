"""Draws docs/speed.svg from the first table of docs/performance.md."""

import math
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LEFT, ROW, PIXELS_PER_DOUBLING = 860, 470, 26, 90


def headline_rows() -> list[tuple[str, str, float]]:
    table = (DOCS / "performance.md").read_text().split("\n|---")[1].split("\n\n")[0]
    cells = [line.replace("`", "").split(" | ") for line in table.splitlines()[1:]]
    return [(row[0].lstrip("| "), row[2], float(row[4].rstrip("x |"))) for row in cells]


def main() -> None:
    rows = headline_rows()
    height = ROW * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="{LEFT}" y="18" fill="#555">times as fast, on a logarithmic scale</text>',
    ]
    for index, (work, peer, speed_up) in enumerate(rows, 1):
        top = ROW * index + 4
        length = round(math.log2(speed_up) * PIXELS_PER_DOUBLING)
        parts += [
            f'<text x="{LEFT - 10}" y="{top + 14}" text-anchor="end">{escape(work)}'
            f' <tspan fill="#777">vs {escape(peer)}</tspan></text>',
            f'<rect x="{LEFT + min(length, 0)}" y="{top}" width="{max(abs(length), 1)}"'
            ' height="19" fill="#2b6cb0"/>',
            f'<text x="{LEFT + max(length, 0) + 6}" y="{top + 14}">{speed_up:g}x</text>',
        ]
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
