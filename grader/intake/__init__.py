"""Turns what students upload into programs that can be built. Originals are only ever read."""
