"""A small trained int8 classifier of shapes, and a picture for it. scripts/make_demo.py makes both."""

from pathlib import Path

MODEL = Path(__file__).with_name("shapes.tflite")
PICTURE = Path(__file__).with_name("star.png")
