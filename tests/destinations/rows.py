"""Change the table of destinations for the length of a test."""

from contextlib import contextmanager
from dataclasses import replace

from packager.destinations.table import DESTINATIONS, rows_by_scheme


@contextmanager
def size_limit(scheme, size):
    row = rows_by_scheme()[scheme]
    position = DESTINATIONS.index(row)
    DESTINATIONS[position] = replace(row, limits=replace(row.limits, file_size=size))
    try:
        yield
    finally:
        DESTINATIONS[position] = row
