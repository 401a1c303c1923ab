"""Learning from a user's classified clouds or marks, and measuring what was learned."""
