"""What calls into other libraries cost, and what a credential looks like."""
