"""What all destinations share: their interface, and the logic that resumes, retries and describes a release."""
