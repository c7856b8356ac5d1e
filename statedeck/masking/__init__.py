"""Keeps secrets from the people who read an instance.

A secret is a value under a secret-looking key, or a card number. Three rules hide it:

1. Data is stored whole, and masked on its way out, by `Masker.document`. Data is a context, metadata, a
   queued subject or a command's result.
2. Other free text, such as a reason or an exception's message, is scrubbed before it is stored or logged.
3. An instance keeps the fingerprint of each secret that passes through it. So text that quotes one is still
   masked after the subject has gone, or the key has been removed.
"""

from statedeck.masking.keys import PAIR_KEYS, SECRET_WORDS
from statedeck.masking.masker import Masker, masked_at, under_keys
from statedeck.masking.secrets import DISTINCTIVE_LENGTH, MASK, NO_SECRETS, Secrets

__all__ = [
    "DISTINCTIVE_LENGTH",
    "MASK",
    "NO_SECRETS",
    "PAIR_KEYS",
    "SECRET_WORDS",
    "Masker",
    "Secrets",
    "masked_at",
    "under_keys",
]
