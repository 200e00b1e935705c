"""A network in Graphviz's DOT language."""

from __future__ import annotations

from armnn_py.graph import Network
from armnn_py.inspection.diagram import diagram


def to_dot(network: Network) -> str:
    boxes, arrows = diagram(network)
    statements = [
        'node [shape=box, style="rounded,filled", fontname=monospace, fontsize=10]',
        "edge [fontname=monospace, fontsize=9]",
        *(
            f"n{index} [label={_quoted(box.title, *box.lines)}, tooltip={_quoted(*box.tooltip.splitlines())},"
            f' fillcolor="{box.fill}", color="{box.border}"]'
            for index, box in enumerate(boxes)
        ),
        *(
            f"n{arrow.source} -> n{arrow.target} [label={_quoted(' ' + arrow.label)},"
            f" penwidth={3 if arrow.is_chained else 1}]"
            for arrow in arrows
        ),
    ]
    return "digraph network {\n" + "".join(f"  {statement};\n" for statement in statements) + "}\n"


_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def _quoted(*lines: str) -> str:
    # Graphviz refuses a string of over 16 KB.
    return '"' + "\\n".join(line[:200].translate(_ESCAPES) for line in lines) + '"'
