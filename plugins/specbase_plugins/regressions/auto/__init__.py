"""`auto`: a blend of pretreatments and model families, chosen inside the training set."""
