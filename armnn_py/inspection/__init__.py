"""Shows a network or an optimized graph as text, JSON, DOT or SVG, and counts its work."""

from armnn_py.inspection.cost import multiply_adds
from armnn_py.inspection.description import describe, to_json
from armnn_py.inspection.dot import to_dot
from armnn_py.inspection.svg import to_svg
from armnn_py.inspection.text import to_text

__all__ = ["describe", "multiply_adds", "to_dot", "to_json", "to_svg", "to_text"]
