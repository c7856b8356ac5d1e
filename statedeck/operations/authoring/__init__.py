"""Drafts, their scenarios, and reviewing and publishing them."""
