"""A tour's XML file, read with nothing expanded or fetched."""

import re
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from roomwalk.data.formats.files import read_text
from roomwalk.numbers import to_number
from roomwalk.tours.site import LINK_PAGE, IncompleteTour


class EncryptedXml(IncompleteTour):
    """krpano's tools can protect a file so that only its viewer reads it."""


def read_xml(file: Path) -> Element:
    """The root, with every tag in lower case and without its namespace."""
    text = re.sub(r"^\s*<\?xml[^>]*>", "", read_text(file, "replace"))
    if "<!ENTITY" in text:
        raise IncompleteTour(
            f"{file}: defines XML entities, which are never expanded. Write them out."
        )
    if text.lstrip().startswith(("<encrypted", "KENC")):
        raise EncryptedXml(
            f"{file}: is an encrypted krpano file. Give the tour as it was before it was "
            f"protected, or {LINK_PAGE}."
        )
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        reason = str(error.error_log.last_error.message if error.error_log.last_error else error)
        raise IncompleteTour(
            f"{file}, line {error.lineno}: is cut short, or is not valid XML "
            f"({' '.join(reason.split())[:100]}). Mend that line, or {LINK_PAGE}."
        ) from None
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname.lower()
    return root


def number_in(attributes: dict[str, str], key: str, where: str, default: float = 0.0) -> float:
    """`default` if the attribute is missing or empty. `where` is its file and line."""
    try:
        return to_number(attributes.get(key) or default)
    except ValueError as error:
        raise IncompleteTour(
            f"{where}: {key} {error}. Write a plain number, or {LINK_PAGE}."
        ) from None
