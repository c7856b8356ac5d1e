"""A colour emoji is a bitmap of one size, which has to be scaled to the text around it."""

import io

import pytest
from PIL import Image
from pypdf import PdfReader

from statedeck import load_definition
from statedeck.diagram import View, export


def drawn(state, file_format):
    definition = load_definition({"name": "launch", "initialState": state, "states": {state: {}}})
    return io.BytesIO(export(definition, file_format, View()))


def test_an_emoji_is_as_large_as_the_letters_beside_it():
    image, plain = (Image.open(drawn(state, "png")) for state in ("go 💳", "go W"))
    page, plain_page = (PdfReader(drawn(state, "pdf")).pages[0] for state in ("go 💳", "go W"))

    # The card is yellow, and all else is grey.
    coloured = image.convert("RGB").convert("HSV").getchannel("S").point(lambda value: value > 150).getbbox()
    if coloured is None:
        pytest.skip("This host has no font of colour emoji, such as fonts-noto-color-emoji.")
    assert 20 < coloured[2] - coloured[0] < 40  # The letters are 13 points, drawn at twice that.
    assert image.size == pytest.approx(plain.size, rel=0.1)
    assert page.mediabox.height == pytest.approx(plain_page.mediabox.height, rel=0.1)
