"""The former name of `text`."""

from nca_core.io.text import NUMBER, clean, escape, header_key, is_id_header, unescape

__all__ = ["NUMBER", "clean", "escape", "header_key", "is_id_header", "unescape"]
