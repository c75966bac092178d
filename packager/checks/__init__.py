"""The rules that apply to every format, and the code that runs them."""
