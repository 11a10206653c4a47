"""Finds the files to import, and opens each as text."""

from memory_pipeline.importers.files.source_file import SourceFile

__all__ = ["SourceFile"]
