"""From the bytes of one module to a compact plain-data form. Only `parse` and the lowering import libcst."""
