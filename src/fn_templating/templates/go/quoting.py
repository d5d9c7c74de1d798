"""Writing text as a Go literal, as strconv does."""

_ESCAPES = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}
_STRAY_BYTES = range(0xDC80, 0xDD00)


def quote(text: str, mark: str = '"', *, ascii_only: bool = False) -> str:
    """Quote text as Go's strconv.Quote does. With a single quote as `mark`, it acts as strconv.QuoteRune."""
    text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    if not text.isprintable() or (ascii_only and not text.isascii()):
        unprintable = (c for c in set(text) if not c.isprintable() or (ascii_only and not c.isascii()))
        text = text.translate({ord(c): _escape(c) for c in unprintable})
    return f"{mark}{text}{mark}"


def _escape(character: str) -> str:
    code = ord(character)
    if character in _ESCAPES:
        return _ESCAPES[character]
    if code < 0x80 or code in _STRAY_BYTES:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def can_backquote(text: str) -> bool:
    return not any(c in "`\x7f\ufeff" or (c < " " and c != "\t") or ord(c) in _STRAY_BYTES for c in set(text))
