"""Releases on Gitea and Forgejo."""
