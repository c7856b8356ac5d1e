"""Stuck instances, grouped by cause."""

from flask import Blueprint

pages = Blueprint("attention", __name__)
