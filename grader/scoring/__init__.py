"""Turns runs, keys, the policy and decisions into results. It runs nothing."""
