"""Evidence of copying, for a person to weigh. It needs the extra `similarity`."""
