"""Sweeps, batch jobs, statistics and figures for the NAS SP benchmark.

The public interface is the sp-study command and the files that it reads and writes.
The modules here are internal.
"""
