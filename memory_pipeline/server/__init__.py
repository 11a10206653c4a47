"""`serve`: one home over HTTP.

`guard` turns away what must not be read at all, `access` checks a token, `routes` makes each call of `Memory` a route,
and `app` puts them together with `mcp` and `metrics`.
"""
