"""Migration."""

from flask import Blueprint

pages = Blueprint("migration", __name__)
