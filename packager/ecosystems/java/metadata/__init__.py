"""Parsers for a JAR's manifest and for POMs."""
