"""Draws the JSON of `make bench` as an SVG bar chart.

usage: python -m bench.chart RESULTS.json > chart.svg
"""

import json
import sys
from pathlib import Path

TITLES = {
    "train": "ImageNet training, first epoch",
    "train-later": "ImageNet training, later epochs",
    "val": "ImageNet evaluation",
    "randaug": "RandAugment, erasing, mixup",
}
COLOURS = {"Stoker": "#e8590c", "DALI": "#868e96", "PyTorch": "#adb5bd"}
WIDTH, LEFT, RIGHT, BAR, HEADING = 720, 70, 90, 18, 30


def chart(medians: dict[str, dict[str, float]]) -> str:
    scale = (WIDTH - LEFT - RIGHT) / max(rate for work in TITLES for rate in medians[work].values())
    shapes, y = [], 0
    for work, title in TITLES.items():
        y += HEADING
        shapes.append(f'<text x="{LEFT}" y="{y - 6}" font-weight="bold">{title}</text>')
        for loader, colour in COLOURS.items():
            rate = medians[work][loader]
            unit = " images/s" if loader == "Stoker" and work == "train" else ""
            shapes += [
                f'<text x="{LEFT - 6}" y="{y + 13}" text-anchor="end">{loader}</text>',
                f'<rect x="{LEFT}" y="{y}" width="{rate * scale:.0f}" height="{BAR - 3}" fill="{colour}"/>',
                f'<text x="{LEFT + rate * scale + 6:.0f}" y="{y + 13}">{rate:,.0f}{unit}</text>',
            ]
            y += BAR
    style = 'font-family="sans-serif" font-size="13" fill="#212529"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 10}" width="{WIDTH}" {style}>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>"])


if __name__ == "__main__":
    print(chart({row["work"]: row["median"] for row in json.loads(Path(sys.argv[1]).read_text())["rows"]}))
