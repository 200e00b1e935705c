"""A bar chart of speed-ups, as SVG."""

import math
from xml.etree import ElementTree

from armnn_py.formatting import printable

COLOURS = ("#0b6aa8", "#7fb8dc", "#d98a1f", "#8a8a8a")
WIDTH, LABELS, PLOT, TOP, BAR, GAP = 760, 230, 480, 56, 9, 6


def bar_chart(title, series):
    """`series` is {legend: {row: ratio}}, with the same rows in each."""
    rows = list(next(iter(series.values())))
    pitch = BAR * len(series) + GAP
    bottom = TOP + pitch * len(rows)
    limit = math.ceil(max(1, *(ratio for ratios in series.values() for ratio in ratios.values())))
    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", style="font: 11px sans-serif")
    svg.attrib |= {"width": str(WIDTH), "height": str(bottom + 24)}

    def add(tag, text=None, **attributes):
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ElementTree.SubElement(svg, tag, named).text = text and printable(text)

    def place(ratio):
        return round(PLOT * ratio / limit)

    add("rect", width="100%", height="100%", fill="white")
    add("text", title, x=LABELS, y=20, font_size=14)
    for tick in {1, *range(0, limit + 1, math.ceil(limit / 10))}:
        x = LABELS + place(tick)
        add("line", x1=x, x2=x, y1=TOP - GAP, y2=bottom, stroke="black" if tick == 1 else "#ddd")
        add("text", f"{tick}x", x=x, y=bottom + 14, text_anchor="middle")
    for index, row in enumerate(rows):
        add("text", row, x=LABELS - 8, y=TOP + index * pitch + pitch // 2, text_anchor="end")
    for number, (legend, ratios) in enumerate(series.items()):
        colour = COLOURS[number % len(COLOURS)]
        add("rect", x=LABELS + 100 * number, y=31, width=BAR, height=BAR, fill=colour)
        add("text", legend, x=LABELS + 100 * number + 14, y=40)
        for index, row in enumerate(rows):
            y, length = TOP + index * pitch + number * BAR, place(ratios[row])
            add("rect", x=LABELS, y=y, width=length, height=BAR - 1, fill=colour)
            add("text", f"{ratios[row]:.2f}", x=LABELS + length + 4, y=y + BAR - 1, font_size=9)
    return ElementTree.tostring(svg, "unicode") + "\n"
