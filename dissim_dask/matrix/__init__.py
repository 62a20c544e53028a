"""The Matrix, its sources and views, the store, and scans over tiles."""
