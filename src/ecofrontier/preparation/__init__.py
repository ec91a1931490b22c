"""From downloaded tables to one panel: reshaping, joining, deriving and mending, with a log."""
