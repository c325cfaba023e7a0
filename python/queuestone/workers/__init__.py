"""Runs a test's workers in this process."""
