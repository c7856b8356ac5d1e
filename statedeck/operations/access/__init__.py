"""Who may act: accounts, roles, sessions and tokens, and the answers kept for a repeated request."""
