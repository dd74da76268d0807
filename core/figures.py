"""Writing a score or a count as text, the same way in the terminal, in tables and on the board."""


def figure(value: float, is_rate: bool = True, signed: bool = False) -> str:
    """A rate as a percentage to one decimal, or any other score to two."""
    sign = "+" if signed else ""
    return f"{100 * value:{sign}.1f}" if is_rate else f"{value:{sign}.2f}"


def counted(number: int, noun: str) -> str:
    """Such as "1 item" and "1,200 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
