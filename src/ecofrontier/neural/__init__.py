"""Small networks: BP-DEA, the neural frontier and the rating of plans."""
