"""From the bytes of one module to typed nodes. Only `parse` and the lowering import libcst."""
