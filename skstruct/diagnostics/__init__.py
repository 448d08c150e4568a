"""Checks on whether the chains of a fitted model have run long enough."""

from skstruct.diagnostics._summary import Summary, chain_agreement, summary
from skstruct.diagnostics._traces import effective_sample_size, split_rhat

__all__ = ["Summary", "chain_agreement", "effective_sample_size", "split_rhat", "summary"]
