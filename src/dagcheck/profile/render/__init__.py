"""A profile's formats. `sections` says what people are told; `text`, `markdown` and `html` only draw it."""
