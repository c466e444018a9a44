"""The workloads in other libraries. run.py starts `python -m peers` once for each library."""
