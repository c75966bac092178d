"""What `steps.release` settles before it delivers: the request, the files, the name, the changes, the signed list."""
