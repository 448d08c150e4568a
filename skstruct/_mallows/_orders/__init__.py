"""The generalised Mallows distribution over the orders of the topics."""
