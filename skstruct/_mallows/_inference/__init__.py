"""Sums and maxima over the layouts of a document, given its units' log weights."""
