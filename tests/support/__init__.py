"""What the tests share: real inputs, compiled fixtures, outside tools and servers."""
