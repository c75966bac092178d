"""Readers and writers of the metadata files of an AAR."""
