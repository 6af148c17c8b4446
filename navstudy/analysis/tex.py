"""Text that stays text in LaTeX."""

ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        # After the end of a row, these two would be read as arguments of the line break.
        "[": "{[}",
        "*": "{*}",
    }
)


def escape(text: str) -> str:
    return text.translate(ESCAPES)
