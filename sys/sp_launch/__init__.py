"""Starting the benchmark and keeping its record, for both `make measure` and sp-study.

It needs Python 3.8 and its standard library, and nothing else.
"""
