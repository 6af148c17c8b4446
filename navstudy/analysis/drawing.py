"""Figures as lists of shapes, drawn as SVG for pages and as TikZ for papers. y runs downwards."""

from dataclasses import dataclass

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from navstudy.analysis import tex

INK, MUTED, GRID, ACCENT, WASH = "#17211f", "#56635f", "#dde3e0", "#0f6b63", "#6fb3aa"
POINTS = 0.6  # TeX's points for each unit, which makes a figure of 540 units fit the text of an article


@dataclass(frozen=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str = GRID
    width: float = 1


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float
    colour: str = ACCENT


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of the baseline
    text: str
    anchor: str = "start"
    colour: str = INK
    size: int = 13
    bold: bool = False


Shape = Line | Dot | Box | Text


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    title: str
    caption: str
    height: float
    shapes: list[Shape]
    width: float = 540

    @property
    def svg(self) -> SafeString:
        """It stands alone as a file, and can stand inside a page."""
        return mark_safe(
            f'<svg xmlns="http://www.w3.org/2000/svg" class="plot" viewBox="0 0 {self.width:g} {self.height:g}" '
            f'role="img" aria-label="{escape(self.title)}. {escape(self.caption)}" '
            f'font-family="Inter, Helvetica, Arial, sans-serif">{"".join(map(_svg, self.shapes))}</svg>\n'
        )

    @property
    def tex(self) -> str:
        return "\n".join(
            [
                r"% Needs \usepackage{tikz}. " + " ".join(f"{self.title}. {self.caption}".split()),
                rf"\begin{{tikzpicture}}[x={POINTS}pt, y=-{POINTS}pt, inner sep=0]",
                rf"\path[use as bounding box] (0,0) rectangle ({self.width:g},{self.height:g});",
                *map(_tikz, self.shapes),
                "\\end{tikzpicture}\n",
            ]
        )


def _svg(shape: Shape) -> str:
    match shape:
        case Line(x1, y1, x2, y2, colour, width):
            return f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" stroke="{colour}" stroke-width="{width:g}"/>'
        case Dot(x, y, radius, colour):
            return f'<circle cx="{x:g}" cy="{y:g}" r="{radius:g}" fill="{colour}"/>'
        case Box(x, y, width, height):
            place = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"'
            return f'<rect {place} rx="6" fill="none" stroke="{MUTED}"/>'
        case Text(x, y, text, anchor, colour, size, bold):
            font = f'font-size="{size}" font-weight="{600 if bold else 400}" text-anchor="{anchor}"'
            return f'<text x="{x:g}" y="{y:g}" {font} fill="{colour}">{escape(text)}</text>'


def _tikz(shape: Shape) -> str:
    match shape:
        case Line(x1, y1, x2, y2, colour, width):
            return rf"\draw[{_colour(colour)}, line width={width * POINTS:g}pt] ({x1:g},{y1:g}) -- ({x2:g},{y2:g});"
        case Dot(x, y, radius, colour):
            return rf"\fill[{_colour(colour)}] ({x:g},{y:g}) circle ({radius * POINTS:g}pt);"
        case Box(x, y, width, height):
            return rf"\draw[{_colour(MUTED)}, rounded corners=3pt] ({x:g},{y:g}) rectangle +({width:g},{height:g});"
        case Text(x, y, text, anchor, colour, size, bold):
            side = {"start": "base west", "middle": "base", "end": "base east"}[anchor]
            font = rf"\fontsize{{{size * POINTS:.0f}}}{{10}}\sffamily" + r"\bfseries" * bold
            return rf"\node[anchor={side}, {_colour(colour)}, font={font}] at ({x:g},{y:g}) {{{tex.escape(text)}}};"


def _colour(code: str) -> str:
    red, green, blue = bytes.fromhex(code[1:])
    return f"color={{rgb,255:red,{red};green,{green};blue,{blue}}}"
