"""Static pages that open from disk and fetch nothing. Jinja escapes all that goes in them."""
