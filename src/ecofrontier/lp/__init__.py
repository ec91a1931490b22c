"""Many small linear programmes that share their columns: arrays in, certified arrays out."""
