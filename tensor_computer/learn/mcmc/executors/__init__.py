"""Where a population's chains run: on this machine's threads, on a GPU, or on Dask workers."""
