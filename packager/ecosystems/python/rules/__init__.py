"""The rules that apply only to wheels."""
