"""Methods that depend on where regions lie."""
