"""The values that pass between the stages: blobs, trees, plans, formats, layouts, policies and the manifest."""
