"""Whether a document already says what a claim says.

It must say every sentence, whatever its case, markup or line breaks. A sentence that differs in one
word may say the opposite, so nothing looser counts.
"""

import re
from functools import lru_cache

# A sentence's end, a blank line, or the start of a heading, a list item or a table cell.
_BREAK = r"(?m)[.!?][*_`)\"']*(?:\s|$)|[。！？|]|\n\s*\n|^[ \t]*(?:[-*+>]|\d+[.)])\s|^#+(.*)"


def says(document: str, claim_text: str) -> bool:
    stated = _sentences(claim_text)
    return bool(stated) and stated <= _sentences_of_document(document)


def _sentences(text: str) -> frozenset[str]:
    pieces = filter(None, re.split(_BREAK, text.casefold()))
    return frozenset(filter(None, (" ".join(re.findall(r"[^\W_]+", piece)) for piece in pieces)))


_sentences_of_document = lru_cache(maxsize=8)(_sentences)
