"""Jobs that ready a cloud for learning: cleaning, sampling, splitting and describing it."""
