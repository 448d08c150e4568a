"""Cutting each document where its own subject changes, with no plan that others share."""
