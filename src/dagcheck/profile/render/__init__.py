"""A profile's formats. `sections` says what people are told; `text` and `markdown` only draw it."""
