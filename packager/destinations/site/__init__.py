"""A static download site, kept in a file store: a folder, an Azure container or an S3 bucket."""
