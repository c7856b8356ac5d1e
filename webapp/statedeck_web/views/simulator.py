"""The designer's Simulate view."""

from flask import Blueprint

pages = Blueprint("simulator", __name__)
