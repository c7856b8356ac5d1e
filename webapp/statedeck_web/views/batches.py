"""Batches."""

from flask import Blueprint

pages = Blueprint("batches", __name__)
