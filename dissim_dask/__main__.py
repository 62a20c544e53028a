"""``python -m dissim_dask`` is ``dissim``."""

from dissim_dask.cli.main import main

if __name__ == "__main__":
    main()
