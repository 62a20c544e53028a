"""The dissim command: parse, make one library call, print."""
