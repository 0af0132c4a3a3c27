"""Jobs beyond memory and beyond one machine."""
