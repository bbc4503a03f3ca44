"""A Flower app that trains a boldbox pack."""
