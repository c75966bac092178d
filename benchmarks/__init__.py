"""`pkg` beside its peers, on real libraries."""
