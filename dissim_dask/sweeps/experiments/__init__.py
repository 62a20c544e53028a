"""What a sweep's cells can do. A new experiment is one class and one line in ``table.py``."""
