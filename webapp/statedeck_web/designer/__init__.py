"""What the designer's templates are given: its address, and the draft as a tree of fields."""
