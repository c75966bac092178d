"""Pure rules that judge a package, planned or finished."""
