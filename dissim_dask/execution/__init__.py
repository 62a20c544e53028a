"""Where work runs: the tile grid, tasks on threads or a cluster, progress."""
