"""What publishing a draft would change."""

from flask import Blueprint

pages = Blueprint("impact", __name__)
