"""Sweeps, batch jobs, statistics and figures for the NAS SP benchmark."""
