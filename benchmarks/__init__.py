# Without this file, the top-level `benchmarks` package that pysbd installs would be imported instead.
