"""`--replace`: put the files of a fix in the place of the inputs' own, before the planners see them."""
