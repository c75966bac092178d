"""Parsers for a wheel's file name, tags, METADATA, WHEEL and RECORD."""
