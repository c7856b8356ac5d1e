"""Metrics for Prometheus."""

from flask import Blueprint

pages = Blueprint("metrics", __name__)
