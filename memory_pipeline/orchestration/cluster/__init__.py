"""A run whose model calls, embedding and judging are Dagster steps on Celery workers. See docs/cluster.md.

A step's input and output is the name of a batch. The batch itself, which holds people's words, is in a shared folder.
"""
