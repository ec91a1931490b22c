"""SVG to PNG and PDF. Run as a program, it converts the pickled jobs on its standard input."""

import pickle
import sys

import vl_convert

DPI = 300
# The converter takes an SVG pixel for 1/72 inch, and browsers take it for 1/96.
_SCALE = 72 / 96


def converted(drawing: str, kind: str) -> bytes:
    if kind == "png":
        return vl_convert.svg_to_png(drawing, scale=_SCALE, ppi=DPI)
    return vl_convert.svg_to_pdf(drawing) if kind == "pdf" else drawing.encode()


if __name__ == "__main__":
    pickle.dump([converted(*job) for job in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
