"""Land cover, and the value of what its ecosystems provide."""
