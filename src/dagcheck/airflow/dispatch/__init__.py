"""Which builder or effect a call into a library leads to."""
