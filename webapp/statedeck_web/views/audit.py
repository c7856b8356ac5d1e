"""The audit log."""

from flask import Blueprint

pages = Blueprint("audit", __name__)
