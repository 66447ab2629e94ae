"""`def` and `class`, with the classes whose constructor or members Python writes for them."""
