"""A static download site, kept in a file store: a folder or an Azure container."""
