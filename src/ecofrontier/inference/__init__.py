"""Methods that draw conclusions from scores: three-stage DEA, intervals and drivers."""
