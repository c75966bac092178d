"""The rules that apply only to JARs and POMs."""
