"""Runs programs on cases, and derives verdicts and marks from what they did."""
