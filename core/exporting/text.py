"""Anyone's text, written so that Markdown, LaTeX and spreadsheets show it as it is."""

import re

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_MARKDOWN = re.compile(
    r"[\\`*\[\]|~$#!{}]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # Inside a word, an underscore is plain text.
    r"|:(?=//|[\w+-]+:)|@(?=[\w-]+\.)|(?<=www)\.",  # These would start a link or an emoji.
    re.IGNORECASE,
)
# In many locales, a spreadsheet starts a new cell at a semicolon.
_FORMULA = re.compile(r'(^|;[ "]*)(?=[=+@＝＋－＠-])')
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the line break that ends a row, a bracket or a star would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def latex_text(text: str) -> str:
    return one_line(text).translate(_LATEX).replace("--", "-{}-")


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\1'", one_line(text))


def markdown_table(header: list[str], rows: list[list[str]], left: int = 1) -> str:
    """The cells are Markdown already. The first `left` columns are text, and the rest are numbers."""
    rule = [":--" if index < left else "--:" for index in range(len(header))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))
