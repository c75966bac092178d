"""A site in Azure Blob Storage."""
