"""What releases on GitHub and on Gitea have in common."""
