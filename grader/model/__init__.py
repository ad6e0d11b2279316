"""The plain values that pass between the stages."""
