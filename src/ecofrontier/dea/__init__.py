"""Data envelopment analysis: efficiency scores and productivity indices."""
