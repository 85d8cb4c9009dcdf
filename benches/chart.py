"""Draws docs/speed.svg from the ratios in the tables of docs/performance.md."""

import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
CHARTED_WORKLOADS = [
    "Stream, large",
    "Stream, large, packed",
    "RTT 20 ms, large, packed",
    "Batch of 8, large",
    "Unary, large, one at a time",
    "Stream, small, 512 per message",
    "Stream, small, packed",
    "RTT 20 ms, small, packed",
    "Stream, small, 1 per message",
    "Unary, small, 32 in flight",
    "validate, large, JSON Lines",
    "validate, small, JSON Lines",
]
WIDTH = 720
BARS_LEFT = 240
BARS_WIDTH = 420
BARS_TOP = 48
ROW_HEIGHT = 28


def draw_chart(ratios: dict[str, float]) -> str:
    scale = BARS_WIDTH / max(ratios.values())
    bottom = BARS_TOP + ROW_HEIGHT * len(ratios)
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="16" y="28" font-weight="bold">Speedup over the fastest peer</text>',
    ]
    for index, (workload, ratio) in enumerate(ratios.items()):
        y = BARS_TOP + ROW_HEIGHT * index
        length = round(ratio * scale)
        parts += [
            f'<text x="{BARS_LEFT - 8}" y="{y + 15}" text-anchor="end">{escape(workload)}</text>',
            f'<rect x="{BARS_LEFT}" y="{y}" width="{length}" height="20" fill="#3d85c6"/>',
            f'<text x="{BARS_LEFT + length + 6}" y="{y + 15}">{ratio:g}×</text>',
        ]
    peer_x = round(BARS_LEFT + scale)
    parts += [
        f'<path d="M{peer_x} {BARS_TOP - 4}V{bottom}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{peer_x}" y="{bottom + 16}" text-anchor="middle">peer</text>',
    ]
    size = f'width="{WIDTH}" height="{bottom + 28}"'
    opening_tag = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    return "\n".join([opening_tag, *parts, "</svg>\n"])


def main() -> None:
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    ratios = dict(re.findall(r"^\| (.+?) \|.*\| \*\*([\d.]+)\*\* \|", page, re.MULTILINE))
    chart = draw_chart({workload: float(ratios[workload]) for workload in CHARTED_WORKLOADS})
    (DOCS / "speed.svg").write_text(chart, encoding="utf-8")


if __name__ == "__main__":
    main()
