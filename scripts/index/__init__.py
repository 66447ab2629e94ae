"""The parts of generate_index.py. The form of what they write is described in dagcheck/api/store.py."""
