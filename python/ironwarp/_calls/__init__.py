"""From a function's arguments to its results: a pipeline is built, cached and run, or else deferred or given to Dask."""
